"""Say what was restored in few words, by grouping like nodes."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from graphtools.model import Port
from graphtools.outline import outline
from graphtools.repairing.mixes import Mixes


class LikeNodes(NamedTuple):
    """Restored nodes that lie in like blocks. `gains` has, for each node, the dB that the outputs lose without it.

    A gain is infinite if they then break, and None if it was not measured.
    """

    title: str
    gains: Mapping[str, float | None]
    added_bytes: int

    @property
    def gain_text(self) -> str:
        known = [each for each in self.gains.values() if each is not None]
        finite = [each for each in known if math.isfinite(each)]
        low, high = (f"{extreme(finite, default=0):.1f}" for extreme in (min, max))
        parts = ["broken without"] if len(finite) < len(known) else []
        parts += [f"{low} dB" if low == high else f"{low} to {high} dB"] if finite else []
        return ", or ".join(parts) or "not measured"

    def to_json(self) -> dict[str, Any]:
        nodes = [
            {"name": name, "gain_db": gain if gain != math.inf else None, "mends": gain == math.inf}
            for name, gain in self.gains.items()
        ]
        return {"title": self.title, "nodes": nodes, "added_bytes": self.added_bytes}


def like_groups(mixes: Mixes, restored: Collection[Port], gains: Mapping[Port, float]) -> Iterator[LikeNodes]:
    """Blocks are alike if their own names are, but for numbers."""
    model, blocks = mixes.twin.model, [block.home for block in outline(mixes.twin.model).block_of]
    members: defaultdict[str, list[Port]] = defaultdict(list)
    for port in (each for each in mixes.units if each in restored):
        block = blocks[model.positions[port.node]]
        members[re.sub(r"[._]?\d+", "", re.split(r"[/.](?=\D)", block.path)[-1]) if block.parent else ""].append(port)
    for kind, ports in members.items():
        nodes = {node: port for port in ports for node in mixes.twin.working_nodes(port)}
        *most, last = dict.fromkeys(node.type for node in nodes)
        paths = list(dict.fromkeys(blocks[model.positions[port.node]].path for port in ports))
        place = "" if not kind.strip("/") else f" in {paths[0]}" if len(paths) == 1 else f" in {len(paths):,} × {kind}"
        title = f"{', '.join(most)} and {last}{place}" if most else f"{last}{place}"
        own = {node.name: gains.get(port) for node, port in nodes.items()}
        yield LikeNodes(title, own, sum(map(mixes.added_bytes, ports)))
