"""A program that lays out DOT graphs: one JSON string in a line, one in Graphviz's `plain` format out.

Graphviz holds the GIL and cannot be interrupted, so it runs in this process of its own.
"""

import json
import os
import sys

import pygraphviz


def main() -> None:
    if "--behind" in sys.argv and hasattr(os, "nice"):
        os.nice(10)
    for line in sys.stdin:
        plain = pygraphviz.AGraph(string=json.loads(line)).draw(format="plain", prog="dot")
        print(json.dumps(plain.decode()), flush=True)


if __name__ == "__main__":
    main()
