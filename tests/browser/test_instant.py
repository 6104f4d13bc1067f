"""The canvas shows a cut before the core has made it, and a picture before all of it is laid out."""

import json
import random
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from benchmarks.irregular import write_irregular
from graphtools import Graph, Node, Port, SliceError, list_samples, load_sample, slice_graph
from graphtools.ui.canvas import assets
from graphtools.ui.canvas.payload import edges
from tests.browser.driver import Canvas, click_row, holding_messages, open_tab, settle
from tests.random_graphs import random_graph

_FORESEE = """async (text) => {
    const main = performance.getEntriesByType("resource").find((each) => each.name.endsWith("/main.js"));
    const { choose, boundary } = await import(new URL("cut.js", main.name));
    return JSON.stringify(JSON.parse(text).map(([edges, cut, isExact, copies]) => {
        const chosen = choose(edges, cut, isExact);
        return chosen && { chosen: chosen.join(""), ...boundary(edges, chosen, copies) };
    }));
}"""
_ON_SCREEN = """names => names.map((name) => [name, window.graphtoolsCanvas("graph", name)])
    .filter(([, it]) => it.isOnScreen).map(([name, it]) => [name, it.x.toFixed(1), it.y.toFixed(1)])"""


def cores_answer(graph, positions, exact, copies):
    names = [graph.nodes[position].name for position in positions]
    try:
        cut = slice_graph(graph, names, exact=exact, stop_after="describe" if copies else "map")
    except SliceError:
        return None
    counts = {name: len(getattr(cut.boundary, name)) for name in ("copied", "control")}
    flags = "".join(map(str, cut.chosen))
    return {"chosen": flags, "sliced": sum(cut.chosen), "tensors": len(cut.boundary.outputs), **counts}


def awkward(graph, chance):
    """The graph, and the same with listed outputs, no inputs, a cycle and a dangling edge, or a name twice."""
    nodes = graph.nodes
    inner = tuple(node for node in nodes if node.type != "NetOutput")
    yield graph
    yield replace(graph, nodes=inner, extras={"ge.output": [f"{node.name}:0" for node in chance.sample(inner, 2)]})
    yield Graph("g", tuple(replace(n, type="Const") if n.type == "Data" else n for n in nodes), format="onnx")
    yield Graph("g", (replace(nodes[0], inputs=(Port("gone"), Port(chance.choice(nodes).name))), *nodes[1:]))
    yield Graph("g", (*nodes, Node(nodes[0].name, "Op")))


def test_the_canvas_and_the_core_make_the_same_cuts(page, server):
    chance, cases = random.Random(0), []
    graphs = [each for seed in range(100) for each in awkward(random_graph(seed, size=20), chance)]
    for graph in (*graphs, *map(load_sample, list_samples())):
        for copies in (True, True, False):
            cut = chance.sample(range(len(graph.nodes)), chance.randint(1, 2))
            cases += [(graph, cut, False, copies), (graph, cut, True, copies)]
            if answer := cores_answer(graph, cut, False, copies):
                cases.append((graph, [n for n, flag in enumerate(answer["chosen"]) if flag == "1"], True, copies))
    page.goto(server)
    Canvas(page).wait()
    asked = json.dumps([(json.loads(edges(graph).json), *rest) for graph, *rest in cases])
    answers = [cores_answer(*case) for case in cases]
    assert json.loads(page.evaluate(_FORESEE, asked)) == answers
    assert all(any(answer and answer[count] > 1 for answer in answers) for count in ("tensors", "copied", "control"))


@pytest.mark.own_tab
def test_a_cut_is_previewed_shown_at_once_and_explained(page, server):
    held = holding_messages(page)
    page.goto(server)
    canvas = Canvas(page)
    pool = canvas.wait("head/pool", "it.isOnScreen")
    settle(page)
    held.append(None)  # from here on the server hears nothing

    page.mouse.move(pool["x"], pool["y"])
    page.keyboard.down("Shift")
    expect(canvas.element.locator(".tip")).to_contain_text("1 tensor would cross")
    assert canvas.peek("block1/add")["side"] == "sliced"
    page.keyboard.up("Shift")
    assert canvas.peek("block1/add")["side"] == "remaining"
    assert held == [None]

    page.mouse.click(pool["x"], pool["y"], click_count=2)
    assert canvas.peek("head/pool")["isCut"]
    assert canvas.peek("block1/add")["side"] == "sliced"
    expect(canvas.element.get_by_role("alert")).to_be_hidden()
    page.wait_for_timeout(200)
    late, held[:] = held[1:], []
    for server_end, sent in late:
        server_end.send(sent)
    canvas.wait("head/pool", "it.isCut")
    settle(page)

    canvas.find("block1/add")
    canvas.toggle("block1/add")
    expect(canvas.element.get_by_role("alert")).to_contain_text("the cut at head/pool takes it in")
    canvas.element.get_by_role("button", name="Move the cut here").click()
    canvas.wait("head/pool", "it.side === 'remaining'")
    expect(canvas.element.get_by_role("alert")).to_be_hidden()


@pytest.mark.own_tab
def test_a_large_graph_shows_the_part_in_view_first_and_does_not_jump(page, server, tmp_path):
    write_irregular(tmp_path / "irregular.onnx", 6000)
    page.route("**/media/*", lambda route: route.fulfill(body="null"))  # as if the rest took long
    page.goto(f"{server}/?{urlencode({'path': tmp_path / 'irregular.onnx'})}")
    canvas = Canvas(page)
    canvas.wait()
    page.get_by_role("button", name="Flat", exact=True).click()
    canvas.wait(None, "it.items > 6000")
    before = canvas.wait("x", "it.isOnScreen")
    assert not before["isRough"]
    assert canvas.peek("n3000")["isRough"]
    names = [f"n{number}" for number in range(100)]
    places = page.evaluate(_ON_SCREEN, names)
    assert len(places) > 5
    page.unroute("**/media/*")
    canvas.wait(None, "it.isWhole")
    assert page.evaluate(_ON_SCREEN, names) == places
    expect(canvas.element.get_by_text("Laying out")).to_be_hidden()


def test_the_remaining_half_opens_at_the_cut_node_however_much_crosses(page, server, tmp_path):
    sides = [{"name": f"side{n}", "type": "Relu", "inputs": ["x:0"]} for n in range(300)]
    sinks = [{"name": f"sink{n}", "type": "Relu", "inputs": [f"side{n}:0"]} for n in range(300)]
    waited = {"name": "waits", "type": "Concat", "inputs": [f"side{n}:0" for n in range(300)]}
    line = [{"name": f"n{n}", "type": "Relu", "inputs": [f"n{n - 1}:0" if n else "waits:0"]} for n in range(50)]
    nodes = [{"name": "x", "type": "Data"}, *sides, *sinks, waited, *line]
    (tmp_path / "wide.json").write_text(json.dumps({"nodes": nodes}))
    page.goto(f"{server}/?{urlencode({'path': tmp_path / 'wide.json', 'cut': 'waits'})}")
    remaining = Canvas(page, "remaining")
    assert remaining.wait("Data_300", "it.isOnScreen")["mark"] == "inserted"
    assert remaining.peek("n1")["isOnScreen"]


def test_a_table_is_redrawn_in_place_and_drops_its_selection(page, server, tmp_path):
    line = [{"name": f"n{n}", "type": "Relu", "inputs": [f"n{n - 1}:0"]} for n in range(1, 5)]
    (tmp_path / "line.json").write_text(json.dumps({"nodes": [{"name": "n0", "type": "Data"}, *line]}))
    page.goto(f"{server}/?{urlencode({'path': tmp_path / 'line.json', 'cut': 'n1'})}")
    canvas, table = Canvas(page), page.get_by_test_id("stDataFrame")
    canvas.wait("n1", "it.isCut")
    open_tab(page, "IO mapping")
    expect(table).to_contain_text("n1:0")
    table.evaluate("(table) => (table.isOld = true)")
    for cut, reader in (("n2", "n3"), ("n3", "n4")):
        canvas.toggle(cut)
        expect(table).to_contain_text(f"{reader}:0")
        settle(page)
        assert table.evaluate("(table) => table.isOld")
        assert not any(canvas.peek(f"n{n}")["isLit"] for n in range(5))
        click_row(table, 0)
        canvas.wait(reader, "it.isLit")


@pytest.mark.own_tab
def test_no_module_of_the_canvas_waits_for_another_and_each_is_fetched_once(page, server):
    modules = sorted(file.name for file in Path(assets.__file__).with_name("web").glob("*.js"))
    held = []
    page.route("**/component/**/*.js", lambda route: held.append(route))
    with page.expect_request(f"**/{modules[-1]}"):
        page.goto(server)
    settle(page)
    for route in held:
        route.continue_()
    Canvas(page).wait()
    assert sorted(route.request.url.rpartition("/")[2] for route in held) == modules
