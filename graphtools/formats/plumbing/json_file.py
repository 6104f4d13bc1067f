"""Read a JSON file, with errors that name the place."""

import json
import re
from collections import Counter
from itertools import count
from pathlib import Path
from typing import Any

from graphtools import limits
from graphtools.errors import FormatError, LimitError
from graphtools.formats.plumbing.progress import report

_OPEN_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+\\?\Z')


def read_json(path: Path) -> Any:
    data = path.read_bytes()
    expected, made = data.count(b"{"), count(1)

    def reported_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if not (done := next(made)) % 50_000:
            report(done / expected, "Parsing")
        return _object(pairs)

    try:
        return json.loads(data, object_pairs_hook=reported_object)
    except json.JSONDecodeError as error:
        raise FormatError(f"line {error.lineno}, column {error.colno}: not valid JSON: {_cause(error)}.") from error
    except UnicodeDecodeError as error:
        raise FormatError(f"byte {error.start} is not UTF-8. Save the file as UTF-8.") from error
    except RecursionError as error:
        raise LimitError(f"the JSON is past the limit of {limits.MAX_NESTING} levels of nesting.") from error
    except ValueError as error:
        raise FormatError(f"not valid JSON: {error}") from error


def _cause(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + 3]
    if not rest or _OPEN_STRING.match(error.doc, error.pos):
        return "it is cut short"
    if rest.startswith(("//", "/*", "#")):
        return "it allows no comments. Remove this one"
    if rest == "```":
        return "this is a Markdown code fence. Remove it"
    if rest[0] in "]}" and error.doc[: error.pos].rstrip().endswith(","):
        return "there is a trailing comma before this bracket. Remove it"
    return error.msg


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
        owner = f" of {result['name']!r}" if "name" in result else ""
        raise FormatError(f"key {repeated!r} appears twice in one object{owner}. Keep one.")
    return result
