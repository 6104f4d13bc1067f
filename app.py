"""Run with `streamlit run app.py`."""

import streamlit as st

from graphtools.ui.server import server_arguments

app = st.App(**server_arguments())
