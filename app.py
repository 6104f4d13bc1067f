"""Run with `streamlit run app.py`."""

from graphtools.ui.app import main

main()
