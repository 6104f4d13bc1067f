"""Every format's record. This lies below the model, so that any algorithm can ask for a trait."""

from graphtools.registry.traits import Traits

_TRAITS = {
    "native": Traits(reads_outer_values=True, spells_dtypes=True),
    "ge_onnx": Traits(is_lossy=True),
    "atb": Traits(own_operators="ATB"),
    "onnx": Traits(
        can_run=True,
        infers_shapes=True,
        names_tensors=True,
        has_stand_ins=True,
        shares_buffers=False,
        reads_outer_values=True,
        own_operators="ONNX",
    ),
}
_PLAIN = Traits()


def traits_of(name: str) -> Traits:
    return _TRAITS.get(name, _PLAIN)
