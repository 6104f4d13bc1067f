"""The words on boxes, rows and edges."""

from functools import lru_cache

from graphtools.model import Dim, Graph, Node, topology
from graphtools.model.ports import VIEW_OF
from graphtools.outline import Block, contents
from graphtools.outline.contents import parameters_text
from graphtools.outline.stored import parameters, stored_descriptor, stored_source
from graphtools.registry import format_named
from graphtools.vocabulary import carriers, ops

_MOST_SIZE, _MOST_KIND, _MOST_LABEL, _MOST_VALUES = 24, 26, 64, 8
_MOST_WITH_FORMULAS = 48
_READ_A_SHAPE = frozenset({"Reshape", "Expand", "BroadcastTo", "Resize"})


def elide(text: str, most: int) -> str:
    """Shorten from the front: the end of a scoped name says the most."""
    text = text if len(text) <= most else "…" + text[1 - most :]
    return text if text.isprintable() else "".join(c if c.isprintable() else "�" for c in text)


def block_title(graph: Graph, block: Block) -> str:
    """A group has no name worth showing, so it goes by what it bundles."""
    if not block.is_group:
        return block.title
    members, entries = block.members, block.ungrouped
    types = [graph.nodes[each].type for each in entries if isinstance(each, int)]
    if not members:
        return _first_that_fits(", ".join(types), f"{contents(graph)[block].kind.partition(',')[0]}, …")
    named = [each.title for each in members if each.is_named or each.stem != "part"]
    if len(members) == 1 or (len(named) == 1 and any(each.is_named for each in members)):
        name = named[0] if named else members[0].title
        counted = f"{name} +{len(entries) - 1}"
        return _first_that_fits(f"{name} + {types[0]}", counted) if len(entries) == 2 and types else counted
    if len(named) < len(members) and not any(each.is_named for each in members):
        return f"{len(members):,} blocks"
    if _is_series(block) and block.home.stems[members[0].stem] == len(members):
        return f"{members[0].stem} × {len(members):,}"
    return _first_that_fits(f"{named[0]} … {named[-1]}", f"{named[0]} …")


def block_summary(graph: Graph, block: Block, shown: int | None = None) -> str:
    """Such as `BertLayer · 1.8M`. `shown` is how many of its nodes the picture has, if perhaps not all."""
    held = contents(graph)[block]
    if shown is not None and shown < held.nodes:
        return f"{shown:,} of {held.nodes:,} nodes"
    kind = _first_that_fits(held.kind, elide(held.kind.partition(",")[0], _MOST_KIND))
    if block.is_group and not block.members:
        kind = f"{len(block.ungrouped):,} operators"
    elif block.is_group and _is_series(block) and block.home.stems[block.members[0].stem] > len(block.members):
        kind = f"{len(block.members):,} blocks"
    return kind + (f" · {parameters_text(held.parameters)}" if held.parameters else "")


def _is_series(group: Block) -> bool:
    """Whether it holds nothing but several blocks that have one name but for its number."""
    (stem, count), *_ = group.stems.most_common(1)
    return stem != "part" and 1 < count == len(group.ungrouped)


def _first_that_fits(long: str, short: str) -> str:
    return long if len(long) <= _MOST_KIND else short


def row_title(graph: Graph, position: int, size: int) -> str:
    """Inputs and weights go by their names, a shape by that word, and any other value by its last operator."""
    node, source = graph.nodes[position], stored_source(graph, position)
    if node.type in ops.GRAPH_INPUTS or (size > 1 and node.type in ops.CONSTANTS):
        return node.name if size == 1 else f"{node.name} +{size - 1}"
    if parameters(graph)[source]:
        name, dtype = graph.nodes[source].name, stored_descriptor(graph, graph.nodes[source]).dtype
        return name.rpartition("/")[2] + (f" {dtype}" if node.type in carriers.DEQUANTISE and dtype else "")
    readers = (graph.nodes[reader] for reader in topology(graph).consumers[position])
    if any(each.type in _READ_A_SHAPE and each.inputs[-1:] == ((node.name, 0),) for each in readers):
        return "shape"
    return node.name.rpartition("/")[2] if node.type in ops.CONSTANTS else node.type


def rounding_title(graph: Graph, position: int) -> str:
    """The type that a Quantize rounds to is that of its zero point."""
    zero = [graph.nodes[each] for each in topology(graph).producers[position][2:3]]
    dtype = stored_descriptor(graph, zero[0]).dtype if zero and zero[0].type in ops.CONSTANTS else None
    return f"Q·DQ {dtype or ''}".strip()


def edge_label(graph: Graph, node: Node, port: int, may_be_value: bool) -> str:
    """The shape at an output, or for a short list or a scalar that is known before the model runs, its value."""
    shape = node.output_desc(port).shape
    if may_be_value and shape is not None and len(shape) < 2:
        values = format_named(graph.format).known_values(graph, node, port)
        if values is not None and len(values) <= _MOST_VALUES:
            texts = (f"{each:.4g}" if isinstance(each, float) else _value_label(each) for each in values)
            return elide(f"[{', '.join(texts)}]" if shape else f"= {''.join(texts)}", _MOST_LABEL)
    return _shape_label(shape)


def view_labels(node: Node) -> dict[tuple[str, int], str]:
    """Such as `→ rows 16×64`, for each output that the node reads in another shape."""
    seen: dict[tuple[str, int], dict[str, None]] = {}
    for port, each in zip(node.inputs, node.input_descs, strict=False):
        if port and VIEW_OF in each.attrs:
            seen.setdefault(port, {})[f"{elide(each.name, _MOST_SIZE)} {_shape_label(each.shape)}".strip()] = None
    return {port: "→ " + elide(", ".join(views), _MOST_LABEL) for port, views in seen.items()}


@lru_cache(maxsize=4096)
def _shape_label(shape: tuple[Dim, ...] | None) -> str:
    if shape is None:
        return ""
    sizes = list(map(_size_label, shape))
    if sum(map(len, sizes)) > _MOST_WITH_FORMULAS:
        sizes = ["…" if size.startswith("(") else size for size in sizes]
    return elide("×".join(sizes), _MOST_LABEL) or "scalar"


def _value_label(value: Dim) -> str:
    return str(value) if isinstance(value, int) else _size_label(value)


def _size_label(dim: Dim) -> str:
    """Part of a formula would mislead, so one that does not fit is left out."""
    if isinstance(dim, int):
        return "?" if dim == -1 else str(dim)
    if not any(sign in dim for sign in "+-*/("):
        return elide(dim, _MOST_SIZE)
    return f"({dim})" if len(dim := dim.replace(" ", "")) <= _MOST_SIZE + 8 else "…"
