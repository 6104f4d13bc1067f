"""The graph in pieces that run one after another."""

from collections.abc import Callable

import streamlit as st

from graphtools import runtime
from graphtools.formats.atc.files import PB, atc_files, atc_format
from graphtools.search import (
    Chain,
    Sizes,
    chain_at,
    chain_by_shape,
    chain_in_parts,
    chain_within,
    most_parts,
    verify_chain_structure,
    zip_chain,
)
from graphtools.search.export import pieces_by_stem
from graphtools.search.passable import passable_chain
from graphtools.search.sizes import tensor_sizes
from graphtools.slicing.weights import parse_size, size_text
from graphtools.timing.report import time_text
from graphtools.ui.kept import kept, kept_choice, kept_result
from graphtools.ui.state import Pane, Progress
from graphtools.ui.state.colours import TIME, colours
from graphtools.ui.state.run_setup import feeding
from graphtools.ui.stated_types import types_popover
from graphtools.ui.transfer.atc import Files, atc_popover
from graphtools.ui.transfer.outbox import download_button
from graphtools.ui.views.dimensions import set_dims
from graphtools.ui.views.searching import current_sizes, cut_row, node_picker, sizes_editor
from graphtools.ui.widgets import alert, counted, show_error, show_success
from graphtools.ui.widgets.findings import findings_table

_PIECES_A_PAGE = 12
_WAYS = ("Balanced parts", "To a budget", "At shape breaks", "At nodes")
_BY_TIME = "By time"


def show(pane: Pane) -> None:
    sizes = current_sizes(pane)
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        way = kept_choice("Boundaries", pane.work.notes, "chain_way", _WAYS, label_visibility="collapsed")
        sizes_editor(pane, sizes)
    if pane.typed_graph is not pane.graph:  # such a model has an operator that cannot be run
        sizes = pane.memo.get("typed_sizes", tensor_sizes, pane.typed_graph, set_dims(pane), probe=False)
    chain = _chain(pane, way, sizes)
    if chain is None:
        return
    _actions(pane, chain, sizes)
    _pieces(pane, chain)
    if count := len(chain.warnings):
        with st.expander(f":orange[{counted(count, 'warning')}]", not chain.joints, icon=":material/warning:"):
            findings_table(chain.warnings, "chain_warnings")


def _chain(pane: Pane, way: str, sizes: Sizes) -> Chain | None:
    def made(make: Callable[..., Chain], *arguments: object, **options: object) -> Chain:
        with st.spinner("Cutting the pieces"):
            return pane.memo.get("chain", make, sizes.graph, *arguments, sizes=sizes, **options)

    if way == "At shape breaks":
        return made(chain_by_shape)
    if way == "To a budget":
        label = "Each piece must fit in, weights and peak together"
        budget = kept(st.text_input, label, pane.work.notes, "chain_budget", "", placeholder="such as 512MB", width=340)
        if not budget.strip():
            st.info("Give a budget, and get the fewest pieces that each fit in it.", icon=":material/memory:")
        return made(chain_within, parse_size(budget)) if budget.strip() else None
    if way == "At nodes":
        pane.work.notes.setdefault("chain_nodes", list(pane.cut_names[:_PIECES_A_PAGE]))
        names = node_picker(pane, "A piece ends after", "chain_nodes", "Choose nodes")
        if not names:
            st.info("Choose the nodes after which a piece ends.", icon=":material/content_cut:")
        return made(chain_at, names) if names else None
    most = most_parts(pane.target)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        notes = pane.work.notes
        label = f"Parts of about equal {'time' if notes.get('chain_by') == _BY_TIME else 'weight'}"
        parts = kept(st.number_input, label, notes, "chain_parts", min(3, most), min_value=1, max_value=most, width=200)
        by = kept_choice("Balance", notes, "chain_by", ("By weight", _BY_TIME), label_visibility="collapsed")
    if by != _BY_TIME:
        return made(chain_in_parts, parts)
    if (times := colours(pane, TIME)) is None:
        alert("note", "There are no times yet. Time the model or read a profile first, under Measure › Time.")
        return None
    return made(chain_in_parts, parts, times_us=times.by_node)


def _actions(pane: Pane, chain: Chain, sizes: Sizes) -> None:
    format, notes = atc_format(pane.graph), pane.work.notes
    budget = parse_size(notes["chain_budget"]) if notes.get("chain_way") == "To a budget" else None

    def for_atc() -> Chain:
        return passable_chain(chain, sizes, budget) if format == PB else chain

    def atc_pieces() -> Files:
        if (moved := for_atc()) is not chain:
            alert("warning", moved.notes[0].message)
        return atc_files(pieces_by_stem(moved))

    with st.container(horizontal=True):
        download_button("Download the pieces", feeding(pane).limited(lambda: zip_chain(chain)), "pieces.zip")
        atc_popover(
            "For ATC",
            pane.graph,
            atc_pieces,
            lambda: zip_chain(for_atc(), format=format),
            f"pieces_{format}.zip",
        )
        types_popover(
            pane, {link.tensor: link.descriptor for each in chain.joints for link in each.step.links}, "chain"
        )
        is_asked = st.button("Verify the chain", icon=":material/fact_check:")
    fed, root, scope = feeding(pane, of_scope=True), pane.graph, pane.scope
    inputs = (
        [joint.cut for joint in chain.joints],
        pane.stated_types,
        [len(piece.nodes) for piece in chain.pieces],
        fed.identity,
        pane.work.notes.get("search_runs"),
    )

    @fed.limited
    def verified(progress: Progress) -> tuple[list[str], "runtime.NumericReport | None"]:
        if not chain.graph.traits.can_run:
            return verify_chain_structure(chain), None
        feeds = [runtime.subgraph_feeds(root, scope, each) for each in fed.samples()] or None
        return verify_chain_structure(chain), runtime.verify_numeric(
            chain.graph, chain.pieces, feeds=feeds, sizes=fed.sizes
        )

    if verdict := kept_result(pane.work.notes, "chain_verdict", inputs, verified, is_asked, "Verifying", most=12):
        _verdict(*verdict)


def _verdict(problems: list[str], numeric: "runtime.NumericReport | None") -> None:
    stitched = "Stitched together, the pieces give back the graph."
    if problems:
        show_error(f"The pieces do not add up to the graph: {'; '.join(problems[:5])}.")
    elif numeric is None:
        show_success(stitched)
    elif numeric.is_inconclusive:
        alert("warning", f"{stitched} The run is inconclusive. {' '.join(numeric.notes)}")
    elif numeric.passed:
        difference = "bit for bit" if numeric.verdict == "equal" else f"to within {numeric.max_abs_diff:.3g}"
        show_success(f"{stitched} Run in turn, they give its outputs {difference}.")
    elif numeric.verdict == "cannot run":
        alert("warning", f"{stitched} The model could not be run: {numeric.reason}")
    else:
        show_error(f"Run in turn, the pieces do not give the model's outputs: {numeric.reason}")


def _pieces(pane: Pane, chain: Chain) -> None:
    count, weights, first = len(chain.pieces), chain.weights, 0
    loads = chain.times_us or (chain.needs if pane.work.notes.get("chain_way") == "To a budget" else weights)
    if count > _PIECES_A_PAGE:
        first = kept(
            st.selectbox,
            "Pieces shown",
            pane.work.notes,
            "chain_first",
            0,
            options=range(0, count, _PIECES_A_PAGE),
            format_func=lambda start: f"{start} to {min(start + _PIECES_A_PAGE, count) - 1} of {count} pieces",
            label_visibility="collapsed",
        )
    with st.container(gap="xsmall", key="chain_pieces"):
        for number in range(first, min(first + _PIECES_A_PAGE, count)):
            held = f"{len(chain.pieces[number].nodes):,} nodes · {size_text(weights[number])} of weights"
            held += f" · peak {'at least ' if chain.sizes.has_gaps else ''}{size_text(chain.peaks[number])}"
            held += f" · {time_text(loads[number])}" if chain.times_us else ""
            st.container(border=True).progress(loads[number] / (max(loads) or 1), f"**piece_{number}** · {held}")
            for joint in chain.joints[number : number + 1]:
                tensors = counted(len(joint.sources), "tensor")
                sends = f"{tensors}, {joint.cost.text(bool(joint.unknown))}"
                cut_row(pane, joint.cut, sends, f"adopt_joint_{number}", joint.reason)
