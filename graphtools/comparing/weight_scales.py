"""Find the quantised weights that have a wrong scale.

At 4 bits, rounding is as loud as such a fault, but it has no direction: no other scale would remove it. Real inputs can
be so alike that it seems to have one, so the question is settled on white noise, which weighs all of a weight alike.
"""

import zlib
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy

from graphtools.comparing.figures import Gap
from graphtools.comparing.local import local_values
from graphtools.comparing.outputs import ENOUGH_VALUES
from graphtools.comparing.tolerance import is_float
from graphtools.comparing.twin import Twin
from graphtools.model import Port
from graphtools.runtime.evaluation import Evaluation
from graphtools.vocabulary import ops
from graphtools.vocabulary.quantised import QUANTISED, WEIGHT_ONLY


def wrongly_scaled(twin: Twin, own: Evaluation, theirs: Evaluation, errors: Mapping[Port, Gap]) -> set[Port]:
    """Of the anchors with these local errors, those for which another scale would remove most of the error."""
    suspects = [port for port, gap in errors.items() if _is_mostly_scale(gap) and _quantises_only_weights(twin, port)]
    if not suspects or twin.is_runtime:
        return set()
    itself = replace(twin, side=own.side, given=twin.model, counterparts={port: port for port in _shared(twin)})
    wanted = local_values(itself, own, own, suspects, (partial(_white_noise, itself), lambda node: node))
    got = local_values(twin, own, theirs, suspects, (partial(_white_noise, twin), lambda node: node))
    return {port for port in wanted.keys() & got.keys() if _is_mostly_scale(Gap.between(wanted[port], got[port]))}


def _is_mostly_scale(gap: Gap) -> bool:
    return gap.count >= ENOUGH_VALUES and gap.cosine is not None and gap.signal * (1 - gap.cosine**2) < gap.noise / 2


def _quantises_only_weights(twin: Twin, anchor: Port) -> bool:
    """A quantiser of activations has a calibrated range, which noise would not fit."""
    graph = twin.graph
    nodes = [node for p in twin.their_segment(anchor) if (node := graph.nodes[p]).type in QUANTISED]
    read = (port for node in nodes if node.type not in WEIGHT_ONLY for port in node.inputs if port)
    return bool(nodes) and all(graph.node(port.node).type in ops.CONSTANTS for port in read)


def _shared(twin: Twin) -> list[Port]:
    """The model's tensors that both sides are fed or compute."""
    return [*twin.anchors, *(port for port in twin.counterparts if twin.model.node(port.node).type == ops.DATA)]


def _white_noise(twin: Twin, port: Port, value: Any) -> Any:
    """As loud as the value, and the same on both sides."""
    if not is_float(value) or not value.size:
        return value
    source = twin.standing_for.get(port) or next((a for a, b in twin.counterparts.items() if b == port), port)
    random = numpy.random.default_rng([zlib.crc32(source.node.encode(errors="replace")), source.number])
    with numpy.errstate(all="ignore"):
        loudness = numpy.sqrt(numpy.square(value, dtype="float64").mean())
        return numpy.asarray(loudness * random.standard_normal(value.shape, "float32")).astype(value.dtype)
