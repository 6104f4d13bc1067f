"""Controls, uploads and results that live in `Notes`, and so outlast a change of tab or page, and a reload.

The notes are `pane.work.notes` for a scope, and `page_notes(name)` for a page. A session file can put any value there.

- An input is `kept`, `kept_choice` or `kept_views`, and a file is `kept_upload`.
- A result made on request is `kept_result`. It runs as a job, and is returned only for the inputs that made it.
- A long run with progress and Stop is `start_job`, and `notes.result` then gives the job.
- A button makes its change by `notes.choose`, or several within `notes.step`. `undo_buttons` takes them back.
- A button whose key starts with `once_` is pressed once by a double click.
- For a graph, keep `source.address` and call `open_graph(Source.at(address))`. The Slicer's is `slicer_choice(notes)`.
"""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import streamlit as st
from streamlit.typing import UploadedFile

from graphtools import GraphToolsError
from graphtools.errors import listing
from graphtools.ui.state import Notes, Progress
from graphtools.ui.state.jobs import Job, start_job
from graphtools.ui.state.journal import Journal, as_data
from graphtools.ui.state.uploads import Upload, recall, remember
from graphtools.ui.state.weight_uploads import with_earlier
from graphtools.ui.streamlit_private import is_in_browser
from graphtools.ui.transfer.inbox import drop_box
from graphtools.ui.widgets import alert, errors_shown, plain, show_error

T = TypeVar("T")

_QUICK_SECONDS = 0.5
"""A run that ends within this needs no progress bar."""


def kept(widget: Callable[..., Any], label: str, notes: Notes, name: str, default: Any, **options: Any) -> Any:
    """Show any Streamlit input, and return its value: `kept(st.toggle, "Masked", notes, "masked", False)`.

    Give the widget's own arguments by keyword. Its key starts with `name`, unless `key` is given. A kept value that is
    not among the `options`, or lies outside `min_value` and `max_value`, gives way to the default meanwhile.
    """
    value = _fitted(notes.get(name), default, options)
    shown = options.get("format_func", str)(value) if widget is st.selectbox and value is not None else None
    key = key_showing(stem := options.pop("key", name), value, shown)
    if default is None and widget is st.number_input:
        options["value"] = None

    def take(chosen: Any) -> None:
        if options.get("live"):  # a search, whose every letter would be a step of Undo
            notes[name] = chosen
        else:
            notes.choose(name, chosen, f"the change to “{label}”")

    widget(label, key=key, on_change=when_changed(stem, take), **options)
    return value


def when_changed(name: str, take: Callable[[Any], object]) -> Callable[[], None]:
    """The callback of the widget that `key_showing` has just named. It gives `take` what the user chose.

    Until the browser hears that a widget was replaced it repeats the old value, which Streamlit takes for a change.
    """
    key, shown, _ = st.session_state[f"{name} widget"]

    def on_change() -> None:
        if (chosen := st.session_state[key]) != shown or st.session_state[f"{name} widget"][0] == key:
            take(chosen)

    return on_change


def key_showing(name: str, value: Any, shown: str | None) -> str:
    """The key of a widget that shows this value, under the text `shown` if it is a select box.

    A widget in a closed popover hears nothing, and later reports its old or blank value as a change. So a value that
    the widget did not send gets a new widget, and is given on every run until the browser has it. Giving it after that
    would wipe text that is being typed.
    """
    state = st.session_state
    key, was, was_shown = state.get(f"{name} widget", (name, value, shown))
    # A select box would go on showing its value's old text.
    if key in state and (state[key] != value or (was == value and was_shown != shown)):
        key = f"{name} {secrets.token_hex(4)}"
    if not is_in_browser(key):
        state[key] = value
    state[f"{name} widget"] = key, value, shown
    return str(key)


def _fitted(value: Any, default: Any, options: dict[str, Any]) -> Any:
    # A session file can hold anything.
    if value is None:
        return default
    if (offered := options.get("options")) is not None:
        if isinstance(default, list):
            is_open = options.get("accept_new_options")
            listed = value if isinstance(value, list) else default
            return [each for each in listed if (is_open and isinstance(each, str)) or each in offered]
        return next(
            (each for each in offered if value == (as_data(each) if isinstance(each, tuple) else each)), default
        )
    low, high = options.get("min_value"), options.get("max_value")
    like = low if default is None else default
    if like is not None and type(value) is not type(like):
        return float(value) if isinstance(like, float) and type(value) is int else default
    return default if (low is not None and value < low) or (high is not None and value > high) else value


def kept_choice(label: str, notes: Notes, name: str, choices: Sequence[T], default: T | None = None, **rest: Any) -> T:
    """A row of buttons of which one is on: at first `default`, or else the first."""
    first = choices[0] if default is None else default
    chosen: T = kept(st.segmented_control, label, notes, name, first, options=choices, required=True, **rest)
    return chosen


def kept_tabs(notes: Notes, name: str, titles: Iterable[str]) -> tuple[int, Any]:
    """The number of the open tab, and that tab."""
    state, labels = st.session_state, list(titles)
    number = _fitted(notes.get(name), 0, {"options": range(len(labels))})
    if state.get(name) != labels[number]:
        state[name] = labels[number]
    tabs = st.tabs(labels, key=name, on_change=lambda: notes.update({name: labels.index(state[name])}))
    return number, tabs[number]


def kept_views(notes: Notes, name: str, views: Mapping[str, Callable[[], None]]) -> None:
    """A tab for each view. Only the open one runs."""
    number, tab = kept_tabs(notes, name, views)
    with tab:
        list(views.values())[number]()


def kept_upload(label: str, notes: Notes, name: str, *, is_graph: bool = False, **uploader: Any) -> Upload | None:
    """The files given last, on disk. As an input of a result, use `notes.get(name)`.

    With `is_graph`, a model and its weight files may come one after the other.
    Raises GraphToolsError if the server has lost the files, so that nothing is worked out from a stand-in.
    """

    def receive(files: list[UploadedFile]) -> None:
        with errors_shown():
            upload = Upload.of(files)
            match notes.get(name):
                case {"upload": str(token)} if is_graph:
                    with suppress(GraphToolsError):  # the earlier files have gone
                        upload = with_earlier(upload, recall(token))
            keep_upload(notes, name, upload)

    drop_box(label, name, receive, **uploader)
    match notes.get(name):
        case {"upload": str(token), "names": list(given)}:
            names = listing(map(str, given), 3)
        case _:
            return None
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key=f"{name}_given"):
        st.caption(f":material/draft: {plain(names)}", width="stretch")
        removal = name, None, f"removing {names}"
        st.button("Remove", key=f"{name}_remove", type="tertiary", on_click=notes.choose, args=removal)
    try:
        return recall(token)
    except GraphToolsError as error:
        raise GraphToolsError(f"The server no longer has {names}. Upload it again, or remove it.") from error


def keep_upload(notes: Notes, name: str, upload: Upload) -> None:
    remember(upload)
    names = [file.name for file in upload.files]
    notes.choose(name, {"upload": upload.token, "names": names}, f"uploading {listing(names, 3)}")


def kept_result(
    notes: Notes, name: str, inputs: object, make: Callable[[Progress], T], is_asked: bool, doing: str, **held: int
) -> T | None:
    """A result that a job makes when asked for, and that is there only while `inputs` are those that made it.

    `inputs` is plain data. In a scope's notes, the graph counts as an input by itself. `held` goes to `start_job`.
    """
    if is_asked:
        start_job(notes, name, inputs, doing, make, **held).wait(_QUICK_SECONDS)
    job: Job[T] | None = notes.result(name, inputs)
    show_standing(job, notes.was_made(name, inputs))
    return job.result if job else None


def show_standing(job: Job[Any] | None, was_made: bool) -> None:
    """Say that a job runs, has failed, was stopped or has gone. Of one that ended well there is nothing to say."""
    earlier = " The result shown is that of the run before." if job and job.result is not None else ""
    if job is None:
        if was_made:
            alert("note", "The server no longer holds the result of these settings. Run it again.")
    elif job.is_running:
        st.caption(f"{plain(job.title)}. You can go on working meanwhile.{earlier}")
    elif job.error:
        show_error(job.error + earlier)
    elif job.is_stopped:
        alert(
            "note", f"Stopped before the end.{earlier}" if earlier else "Stopped before the end, so there is no result."
        )


def undo_buttons(
    journal: Journal, undo: Callable[[], object] | None = None, redo: Callable[[], object] | None = None
) -> None:
    """Undo and Redo, for a horizontal container. Each says what it would change. Show them before long work."""

    def retrace(is_undo: bool) -> None:
        if journal.done if is_undo else journal.undone:  # a double click may outrun the button
            ((undo or journal.undo) if is_undo else (redo or journal.redo))()

    for word, steps in (("Undo", journal.done), ("Redo", journal.undone)):
        st.button(
            word,
            key=word.lower(),
            help=f"{word} {plain(steps[-1].what)}" if steps else None,
            on_click=retrace,
            args=(word == "Undo",),
            disabled=not steps,
        )
