"""The script that `graphtools ui` gives to Streamlit."""

from graphtools.ui.app import main

main()
