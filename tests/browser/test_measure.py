import numpy
from playwright.sync_api import expect

from tests.bisection.models import model_of, saved
from tests.browser.driver import Canvas, click_row, download, open_tab, opened, settle, table_rows

W = numpy.linspace(-3, 3, 2000, dtype="float32")


def write(path, middle="Sin"):
    return saved(model_of(f"a = Mul(x, w) b = {middle}(a) y = Exp(b)", "(float[2000] x) => (float[2000] y)", w=W), path)


def colour_by(canvas, choice):
    canvas.element.get_by_label("Colour by").select_option(choice)
    settle(canvas.page)


def enter(page, placeholder, path):
    page.get_by_placeholder(placeholder).fill(str(path))
    page.keyboard.press("Enter")
    settle(page)


def test_the_tabs_fit_and_an_old_address_opens_its_view(page, server):
    opened(page, f"{server}/?view=Verify")
    for name in ("Check", "Verify"):
        expect(page.get_by_role("tab", name=name, exact=True)).to_have_attribute("aria-selected", "true")
    tabs = page.get_by_role("tablist").first
    assert tabs.get_by_role("tab").all_text_contents()[:3] == ["Halves", "IO mapping", "Symbols"]
    assert tabs.evaluate("list => list.scrollWidth <= list.clientWidth")


def test_a_colouring_leaves_the_cut_and_outlasts_a_reload(page, server, tmp_path):
    canvas = opened(page, f"{server}/?view=IO+mapping")
    colour_by(canvas, "output bytes")
    page.reload()
    assert canvas.wait("image", "it.value === '12.3 kB'")["side"] == "sliced"
    expect(canvas.element.get_by_label("Legend")).to_contain_text("kB")
    colour_by(canvas, "your CSV")
    (file := tmp_path / "own.csv").write_text("node;value\nstem/relu;2,5\nhead/pool;1\nnowhere;3\n")
    page.get_by_role("button", name="Upload").click()
    page.locator(".st-key-own_values input[type=file]").set_input_files(file)
    canvas.wait("stem/relu", "it.value === '2.5'")
    expect(page.get_by_text("1 row not used")).to_be_visible()


def test_from_a_twin_to_a_cut_at_the_fault(page, server, tmp_path):
    canvas = opened(page, f"{server}/?path={write(tmp_path / 'model.onnx')}")
    colour_by(canvas, "error")
    enter(page, "Path of an .onnx file", write(tmp_path / "twin.onnx", "Cos"))
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("The fault is at 'B'")).to_be_visible()
    canvas.wait("Y", "it.value === 'equal'")
    settle(page)
    table = page.get_by_test_id("stDataFrame").first
    assert table_rows(table)[0][0] == "B"
    click_row(table, 0)
    canvas.wait("B", "it.isSelected")
    page.get_by_role("button", name="Cut here").click()
    canvas.wait("B", "it.isCut")

    canvas.find("A")
    canvas.inspector.get_by_role("button", name="Show values").first.click()
    expect(canvas.inspector).to_contain_text("-3 to 3")
    expect(canvas.inspector.get_by_role("img", name="Histogram")).to_be_visible()
    assert numpy.array_equal(numpy.load(download(page, "Save as .npy")), W)


def test_from_a_profile_to_a_region_and_a_chain(page, server, tmp_path):
    times = {"stem/conv": 900, "stem/relu": 10, "block1/conv1": 40, "head/dense": 30, "trans_Cast_0": 20}
    rows = "".join(f"{name},{time}\n" for name, time in times.items())
    (file := tmp_path / "op_summary.csv").write_text(f"Op Name,Task Duration(us)\n{rows}")
    canvas = opened(page, f"{server}/?view=Time")
    enter(page, "Path of the file", file)
    page.get_by_role("button", name="Read the profile").click()
    canvas.wait("stem/conv", "it.value === '900 µs'")
    expect(page.get_by_text("Matching no node: 1 row, 2.0% of the time")).to_be_visible()
    settle(page)
    box = page.get_by_test_id("stVegaLiteChart").bounding_box()
    page.mouse.click(box["x"] + box["width"] - 20, box["y"] + 80, delay=50)
    canvas.wait("head/dense", "it.isSelected")
    page.get_by_text("Extract", exact=True).click()
    canvas.wait("head/dense", "it.isLit")
    page.get_by_role("button", name="Back to the cut").click()
    open_tab(page, "Chain")
    page.get_by_role("radio", name="By time").click()
    expect(page.locator(".st-key-chain_pieces").get_by_text("piece_0").locator("..")).to_contain_text("900 µs")


def test_a_long_run_goes_on_in_another_tab_until_it_is_stopped(page, server, tmp_path):
    square = "(float[1500, 1500] x) => (float[1500, 1500] y)"
    model = saved(model_of("a = MatMul(x, x) b = MatMul(a, x) y = MatMul(b, x)", square), tmp_path / "slow.onnx")
    opened(page, f"{server}/?path={model}&view=Time")
    page.get_by_label("Runs", exact=True).fill("1000")
    page.keyboard.press("Enter")
    settle(page)
    page.get_by_role("button", name="Time it").click()
    expect(page.get_by_text("Running the model")).to_be_visible()
    expect(page.locator("div:has(> .st-key-jobs)")).to_have_css("position", "fixed")
    page.get_by_role("tab", name="Symbols").click()
    expect(page.get_by_placeholder("Paste a symbol")).to_be_visible()
    page.get_by_role("link", name="Compare").click()
    Canvas(page, "after").wait()
    page.reload()
    page.get_by_role("button", name="Stop", exact=True).click()
    expect(page.locator(".st-key-jobs")).to_have_count(0)
    page.get_by_role("link", name="Slicer").click()
    open_tab(page, "Time")
    expect(page.get_by_text("Stopped before the end")).to_be_visible()
