"""What a view needs from a run of the model. The run is a job, so the page never waits for it, and Stop ends it."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from graphtools import GraphToolsError
from graphtools.ui.state import Notes
from graphtools.ui.state.jobs import QUICK_SECONDS, Job, followed, job_slot
from graphtools.ui.state.memo import Memo
from graphtools.ui.widgets import Unfinished, plain

T = TypeVar("T")


def awaited(memo: Memo, notes: Notes, title: str, inputs: object, work: Callable[[], T]) -> T:
    """The work's result, made again only when `inputs` change. Until there is one, it raises `Unfinished`."""
    started: list[Job[T]] = job_slot(memo, title, inputs)
    if not started:
        started.append(followed(Job(title, lambda progress: work()), notes, title))
        with st.spinner(plain(title)):
            started[0].wait(QUICK_SECONDS)
    job = started[0]
    if job.is_running:
        raise Unfinished(f"{title}. You can go on working meanwhile.")
    if job.is_stopped:
        st.button("Run it again", key=f"again {title}", icon=":material/replay:", on_click=started.clear)
        raise Unfinished(f"{title} was stopped before the end.")
    if job.result is None:
        raise GraphToolsError(job.error or f"{title} gave nothing.")
    return job.result
