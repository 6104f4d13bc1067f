"""The progress of long runs, with Stop. It floats over the page, so it is there whatever is open."""

import streamlit as st

from graphtools.ui.state.jobs import Job, jobs_since
from graphtools.ui.widgets import plain

_POLL_SECONDS = 0.4


def show(started: float) -> None:
    """`started` is when this run of the page began. A job that has ended since may have been shown as running."""
    if jobs := jobs_since(started):
        with st.container(key="jobs"):
            _follow(jobs, started)


@st.fragment(run_every=_POLL_SECONDS)
def _follow(jobs: list[Job[object]], started: float) -> None:
    if not all(job.is_running and job.announced_at < started for job in jobs):
        st.rerun()
    for job in jobs:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            doing = "Stopping" if job.is_stopped else job.doing
            st.progress(job.share, f"**{plain(job.title[:80])}** · {plain(doing)}")
            st.button("Stop", key=f"stop_{id(job)}", on_click=job.stop, disabled=job.is_stopped)
