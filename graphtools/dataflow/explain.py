"""Dataflow attributes in words."""

from graphtools.dataflow.attributes import GATHER, KNOWN, PROCESS_POINTS, SCATTER
from graphtools.dataflow.batching import absorbed_nodes, batched_inputs
from graphtools.dataflow.pipeline import flow_nodes
from graphtools.dataflow.settings import FIELDS, Alignment, Batching
from graphtools.errors import FormatError
from graphtools.formats.process_points import ProcessPoint, read_process_points
from graphtools.model import AttrValue, Graph, NamedAttrs
from graphtools.model.arguments import checks_graphs


def explain_attribute(name: str, value: AttrValue) -> str | None:
    """A plain-text reading of a dataflow attribute; None for any other name.

    >>> explain_attribute("_count_batch_timeout", 40)
    '40 ms. The period of the timer that sends a short batch.'
    >>> explain_attribute("_dflow_process_points", [{"name": "resize", "in_edges": ["prepare:0"]}])
    "Function 'resize': reads prepare:0."
    """
    attribute = KNOWN.get(name)
    if attribute is None:
        return None
    if attribute is PROCESS_POINTS:
        try:
            return " ".join(f"{_point(point)}." for point in read_process_points(value)) or "No process points."
        except FormatError as error:
            return f"Unreadable: {error}"
    if not attribute.fits(value):
        return f"Invalid: it must be {attribute.expected}. {attribute.meaning}"
    if not attribute.allows(value):
        return f"Invalid: it must be {attribute.allowed}. {attribute.meaning}"
    reading = _plain(value)
    if isinstance(value, int) and value in attribute.special:
        reading += f": {attribute.special[value]}"
    elif attribute.unit:
        reading += f" {attribute.unit.removesuffix('s') if value == 1 and attribute.unit != 'ms' else attribute.unit}"
    return f"{reading}. {attribute.meaning}"


def _plain(value: AttrValue) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, list):
        return ", ".join(map(_plain, value)) or "None"
    if isinstance(value, dict):
        return str(value.get("name"))
    return value.name if isinstance(value, NamedAttrs) else str(value)


def _point(point: ProcessPoint) -> str:
    kind = ("built-in " if point.is_built_in else "") + point.type.replace("_", " ")
    facts = {
        "runs": [function.name for function in point.funcs] + [f"graph {name}" for name in point.graphs],
        "reads": point.in_edges,
        "writes": point.out_edges,
        "with": [f"{name} = {value!s}" for name, value in (*point.attrs.items(), *point.pp_extend_attrs.items())],
        "configured by": [point.compile_cfg_file] if point.compile_cfg_file else [],
        "invokes": [f"{key} ({_point(invoked)})" for key, invoked in point.invoke_pps.items()],
    }
    details = "; ".join(f"{verb} {', '.join(map(str, items))}" for verb, items in facts.items() if items)
    return f"{kind.capitalize()} {point.name!r}" + (f": {details}" if details else "")


@checks_graphs
def node_badges(graph: Graph) -> dict[str, str]:
    """A few words for each node that batches an input or has a balance mark.

    >>> from graphtools import load_sample
    >>> node_badges(load_sample("dataflow_pipeline"))["clip"]
    'window 120 · gather'
    """
    words: dict[str, list[str]] = {}
    batch_nodes = {port: name for name, port in absorbed_nodes(graph).items()}
    for port, batching in batched_inputs(graph).items():
        name = batch_nodes.get(port, port.node)
        has_several_inputs = len(graph.node(name).inputs) > 1
        words.setdefault(name, []).append(f"in {port.number}: {batching}" if has_several_inputs else str(batching))
    for node in flow_nodes(graph):
        for mark, word in ((SCATTER, "scatter"), (GATHER, "gather")):
            if mark.name in node.attrs:
                words.setdefault(node.name, []).append(word if mark.read(node.attrs) else f"{word} = false")
    return {name: " · ".join(own) for name, own in words.items()}


def explain_setting(settings: Batching | Alignment, field: str) -> str:
    """What a field of `CountBatch`, `TimeBatch` or `Alignment` means, and the values that it takes.

    >>> from graphtools.dataflow import CountBatch
    >>> explain_setting(CountBatch(4), "timeout")
    'The period of the timer that sends a short batch. Allowed: 1 to 4294967294, or 0 (no timer).'
    """
    attribute = FIELDS[type(settings)][settings._fields.index(field)]
    return f"{attribute.meaning} Allowed: {attribute.allowed}." if attribute.allowed else attribute.meaning
