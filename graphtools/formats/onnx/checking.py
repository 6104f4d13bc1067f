"""ONNX's own checker, on a written file."""

from pathlib import Path

from onnx import checker


def checker_complaint(path: Path) -> str | None:
    """Why `onnx.checker` refuses the file, if it does."""
    try:
        checker.check_model(path)
    except checker.ValidationError as error:
        return " ".join(str(error).split())[:500]
    return None
