"""The server that `graphtools ui` gives to Streamlit, as a checkout gives it app.py."""

import streamlit as st

from graphtools.ui.server import server_arguments

app = st.App(**server_arguments())
