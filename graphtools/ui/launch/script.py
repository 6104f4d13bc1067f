"""The script that Streamlit runs for each change on the page.

It has a folder apart, because Streamlit takes over any `pages` folder beside the script that it runs.
"""

from graphtools.ui.app import main

main()
