"""What the two files differ in, which a comparison lists when it has found nothing."""

from graphtools.changes import diff_graphs
from graphtools.comparing.twin import Twin
from graphtools.errors import listing


def file_differences(twin: Twin) -> dict[str, list[str]]:
    """The model's `nodes` and `weights` that are not the same in the twin, and the nodes that the twin has `added`."""
    found: dict[str, list[str]] = {"nodes": [], "weights": [], "added": []}
    for change in diff_graphs(twin.model, twin.given).changes:
        for node in change.a:
            found["weights" if node in change.constants else "nodes"].append(node.name)
        found["added"] += (node.name for node in change.b if not change.a and node not in change.constants)
    return found


def differences_text(found: dict[str, list[str]]) -> str:
    titles = {"nodes": "the nodes", "weights": "the weights", "added": "the twin's own nodes"}
    parts = [f"{title} {listing(found[key])}" for key, title in titles.items() if found[key]]
    return f"The files differ in {'; '.join(parts)}." if parts else "The files have the same nodes and weights."
