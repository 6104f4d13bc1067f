"""The script that `graphtools ui` gives to Streamlit.

It has a folder to itself, because Streamlit takes over any `pages` folder beside the script that it runs.
"""

from graphtools.ui.app import main

main()
