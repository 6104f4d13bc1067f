"""What the desks leave on disk."""

import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphtools import GraphToolsError
from graphtools.ui.state import desk
from graphtools.ui.state.desk import Desk, desk_folder, earlier_notes


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHTOOLS_STATE", str(tmp_path / "state"))


def saved(**work):
    own = Desk()
    for name, value in work.items():
        own.notes("page").choose(name, value)
    own.save()
    return own


def from_disk(own):
    desk._LATEST.clear()
    return Desk.resume(own.token)


def test_only_the_user_can_read_them():
    saved(answers=[1]), saved()
    assert {stat.S_IMODE(each.stat().st_mode) for each in desk_folder().iterdir()} == {0o600}
    assert stat.S_IMODE(desk_folder().stat().st_mode) == 0o700


def test_reloads_and_idle_tabs_crowd_out_no_work(monkeypatch):
    monkeypatch.setattr(desk, "MOST_DESKS", 3)
    precious, busy = saved(answers=[1]), saved(cut=["a"])
    for _ in range(10):
        saved()
        (busy := from_disk(busy)).save()
    assert len(list(desk_folder().iterdir())) == 2 + 3
    assert from_disk(precious).notes("page")["answers"] == earlier_notes("page", "page", "answers")[1]["answers"]
    assert from_disk(busy).journal("page").undo().what == "cut"


def test_the_oldest_go_when_the_folder_is_full_or_they_are_old(monkeypatch):
    monkeypatch.setattr(desk, "MOST_BYTES", 2900)
    desks = []
    for age in (100, 3, 2, 1):
        desks.append(saved(text="x" * (1000 if age < 100 else 1)))
        file = desk_folder() / f"{desks[-1].token}.json"
        os.utime(file, (0, file.stat().st_mtime - age * 86400))
    assert {file.stem for file in desk_folder().iterdir()} == {each.token for each in desks[2:]}


def test_a_large_desk_drops_its_undo_and_a_larger_one_says_so(monkeypatch):
    monkeypatch.setattr(desk, "MOST_DESK_BYTES", 1500)
    own = saved(text="x" * 1000)
    own.notes("page").choose("text", "y" * 1000)
    own.save()
    own.notes("page").choose("text", "z" * 2000)
    with pytest.raises(GraphToolsError, match="past the limit"):
        own.save()
    again = from_disk(own)
    assert (again.notes("page")["text"], again.journal("page").done, again.has_work) == ("y" * 1000, (), True)


def test_a_damaged_desk_is_an_error():
    own = saved(text="x")
    (desk_folder() / f"{own.token}.json").write_text('{"version": 1, "pages": {"page"')
    with pytest.raises(GraphToolsError, match="damaged"):
        from_disk(own)


def test_two_runs_of_one_tab_may_save_at_once():
    desk = Desk()

    def change_and_save(number):
        desk.notes("build")["name"] = number
        desk.save()

    change_and_save(-1)
    with ThreadPoolExecutor(4) as runs:
        list(runs.map(change_and_save, range(200)))
    (file,) = desk_folder().glob(f"{desk.token}.*")
    assert json.loads(file.read_bytes())["pages"]["build"] == json.loads(json.dumps(desk.journal("build").to_data(10)))
