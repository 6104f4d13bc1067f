from playwright.sync_api import expect

from tests.browser.driver import Canvas, click_row, open_tab, settle, table_rows


def search(canvas, text):
    box = canvas.element.get_by_label("Search nodes", exact=True)
    box.fill(text)
    return box


def test_an_original_is_cut_found_and_listed(page, server):
    page.goto(f"{server}/?sample=compiled_network&cut=relu1")
    canvas = Canvas(page)
    canvas.wait("conv1relu1", "it.isCut")
    expect(page.get_by_test_id("stSidebar")).to_contain_text("'relu1' has become 'conv1relu1'")
    search(canvas, "dense/add").press("Enter")  # before the server has sent the origins
    canvas.wait("dense", "it.isSelected")
    expect(canvas.inspector).to_contain_text("MatMulBiasAddFusionPass")

    open_tab(page, "Checks")
    page.get_by_role("radio", name="Nodes", exact=True).click()
    settle(page)
    table = page.get_by_test_id("stDataFrame")
    table.get_by_role("button", name="name", exact=True).click()
    settle(page)
    second = table_rows(table)[1][0]
    assert second != "trans_Cast_0"
    click_row(table, 1)
    canvas.wait(second, "it.isSelected && it.isLit && it.isOnScreen")


def test_search_goes_to_a_tensors_maker_and_into_a_subgraph_and_out(page, server):
    page.goto(f"{server}/?sample=control_flow")
    canvas = Canvas(page)
    canvas.wait("choose")
    search(canvas, "doubled")
    canvas.element.get_by_role("option").filter(has_text="in loop_body").first.click()
    page.wait_for_url("**graph=loop_body**")
    canvas.wait("doubled", "it.isSelected")
    search(canvas, "choose").press("Enter")
    canvas.wait("choose", "it.isSelected")

    page.goto(f"{server}/?sample=text_classifier")
    canvas.wait("activate")
    search(canvas, "hidden").press("Enter")
    canvas.wait("activate", "it.isSelected")
