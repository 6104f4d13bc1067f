"""A seeded walk over every page, on which nothing may change that the user did not change.

It finds the popovers and the fields by itself, so a new one is covered without a line here.
"""

import json
import os
import random
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.browser.driver import open_tab, opened, settle, table_rows
from tests.browser.test_build import EDITOR, click_row
from tests.browser.test_kept import press

VIEWS = ("IO mapping", "Verify", "Find cut", "Chain", "Error", "Repair", "Time", "Bisect")
PAGES = ("Compare", "Build", "Operator mapping", "Dataflow")
FIELDS = ":is([data-testid=stNumberInput], [data-testid=stTextInput]) input:enabled:visible"
# A control goes by its key, without the ending that `kept` gives to a renewed one.
NAME = """(control) => [...control.closest("[class*=st-key-]").classList]
    .find((name) => name.startsWith("st-key-")).replace(/-[0-9a-f]{8}$/, "")"""
SETTINGS = f"""() => Object.fromEntries([
    ...[...document.querySelectorAll("[data-testid=stNumberInput] input, [data-testid=stTextInput] input")]
        .map((field) => [field, field.value]),
    ...[...document.querySelectorAll("[data-testid=stSelectbox] input")].map((field) => [field, field.value]),
    ...[...document.querySelectorAll("[data-testid=stCheckbox] input")].map((box) => [box, box.checked]),
    ...[...document.querySelectorAll("[role=radio][aria-checked=true]")].map((radio) => [radio, radio.textContent]),
].map(([control, value]) => [({NAME})(control), value]))"""


class Walk:
    """`known` has each setting as it was first seen, or as it was last typed."""

    def __init__(self, page, desks, seed):
        self.page, self.desks, self.random = page, desks, random.Random(seed)
        self.known, self.shown, self.typed, self.cell = {}, "Slicer", set(), None

    def check(self):
        for name, value in self.page.evaluate(SETTINGS).items():
            assert self.known.setdefault((self.shown, name), value) == value, name
        if self.shown == "Build" and self.cell:
            assert table_rows(self.page.locator(".st-key-table_inputs"))[0][1] == self.cell

    def steps_of_undo(self):
        (token,) = parse_qs(urlsplit(self.page.url).query)["desk"]
        (file,) = (self.desks / "desks").glob(f"{token}.json")
        return {page: each["done"] for page, each in json.loads(file.read_bytes())["pages"].items() if each["done"]}

    def go(self, place):
        if (wanted := "Slicer" if place in VIEWS else place) != self.shown:
            self.page.get_by_role("link", name=wanted).click()
            expect(self.page.get_by_role("link", name=wanted)).to_have_attribute("aria-current", "page")
            settle(self.page)
            self.shown = wanted
        if place in VIEWS:
            open_tab(self.page, place)
        self.check()

    def popovers(self):
        return self.page.get_by_test_id("stMain").get_by_test_id("stPopoverButton").all()

    def close_popover(self):
        self.page.mouse.click(1275, 795)
        expect(self.page.get_by_test_id("stPopoverBody")).to_have_count(0)
        settle(self.page)

    def type_without_enter(self, within):
        if fields := within.locator(FIELDS).all():
            field = self.random.choice(fields)
            name = self.shown, field.evaluate(NAME)
            text = self.random.choice([each for each in "234" if each != field.input_value()])
            field.fill(text)
            self.known[name] = text
            self.typed.add(name)

    def type_in_a_cell(self):
        while not self.page.locator(EDITOR).count():
            click_row(self.page, "inputs", 0)
        self.cell = f"typed{self.random.randrange(100)}"
        self.page.locator(EDITOR).fill(self.cell)

    def change_things(self):
        """It leaves the last text unsent, for whatever is clicked next."""
        for button in self.popovers():
            button.click()
            settle(self.page)
            self.check()
            self.type_without_enter(self.page.get_by_test_id("stPopoverBody"))
            self.close_popover()
        self.type_without_enter(self.page.get_by_test_id("stMain"))
        if self.shown == "Build":
            self.type_in_a_cell()

    def change_nothing(self):
        steps = self.steps_of_undo()
        self.random.choice([self.reload, self.click_twice, self.click_twice])()
        self.check()
        for button in self.popovers():
            button.click()
            settle(self.page)
            self.check()
            self.close_popover()
        assert self.steps_of_undo() == steps

    def reload(self):
        self.page.reload()
        self.page.get_by_role("button", name="Undo").first.wait_for()
        settle(self.page)
        self.click_twice()

    def click_twice(self):
        """On what is chosen already. The page runs again, with every popover closed."""
        self.page.get_by_role("link", name=self.shown).dblclick()
        settle(self.page)


def test_nothing_changes_that_the_user_did_not_change(page, server, desks):
    opened(page, f"{server}/?sample=text_classifier&view=Bisect")
    press(page, "Against the other side", "radio")
    press(page, "A runtime", "radio")
    walk, places = Walk(page, desks, int(os.environ.get("WALK_SEED", "0"))), [*VIEWS, *PAGES]
    for act in (walk.change_things, walk.change_nothing):
        walk.random.shuffle(places)
        for place in places:
            walk.go(place)
            act()
        walk.go("Dataflow" if walk.shown == "Compare" else "Compare")
    assert {shown for shown, _ in walk.typed} == {"Slicer", "Build", "Operator mapping", "Dataflow"}
    assert any(name.startswith("st-key-dim_") for _, name in walk.typed)
