"""The progress of long runs, with Stop. It floats over the Slicer, so it is there whichever tab is open."""

import streamlit as st

from graphtools.ui.state import Pane
from graphtools.ui.state.jobs import Job, running_jobs
from graphtools.ui.widgets import plain

_POLL_SECONDS = 0.4


def unfinished(pane: Pane) -> list[Job[object]]:
    """Those of this graph and of graphs shown earlier. Ask before showing results, or an end may pass unseen."""
    earlier = (job for job in st.session_state.get("jobs", ()) if job.is_running)
    jobs = st.session_state["jobs"] = list(dict.fromkeys([*earlier, *running_jobs(pane.opened.results)]))
    return jobs


def show(jobs: list[Job[object]]) -> None:
    if jobs:
        with st.container(key="jobs"):
            _follow(jobs)


@st.fragment(run_every=_POLL_SECONDS)
def _follow(jobs: list[Job[object]]) -> None:
    if not all(job.is_running for job in jobs):
        st.rerun()
    for job in jobs:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            doing = "Stopping after this step" if job.is_stopped else job.doing
            st.progress(job.share, f"**{plain(job.title[:80])}** · {plain(doing)}")
            st.button("Stop", key=f"stop_{id(job)}", on_click=job.stop, disabled=job.is_stopped)
