"""A sweep's notebook, and the parameters that it declares."""

import ast
import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import nbformat

SKIPPED = "skip-in-sweep"  # tags a cell for people, such as a picture, on which no result may depend


class Notebook(NamedTuple):
    text: str  # the .ipynb file, less its skipped cells
    sha256: str  # of the code alone, so that editing the prose invalidates no result
    types: dict[str, str]  # each parameter's annotation
    defaults: dict[str, Any]


def read_notebook(path: Path) -> Notebook:
    content = path.read_bytes()
    try:
        notebook = nbformat.reads(content.decode("utf-8-sig"), as_version=4)
        notebook.cells = [cell for cell in notebook.cells if SKIPPED not in cell.metadata.get("tags", [])]
        text, cells = nbformat.writes(notebook), [cell for cell in notebook.cells if cell.cell_type == "code"]
    except Exception:  # nbformat can raise nearly anything on a damaged file
        raise ValueError(f"{path} is not a Jupyter notebook.") from None
    declaration = next((cell.source for cell in cells if "parameters" in cell.metadata.get("tags", [])), "")
    try:
        declared = dict(_declared(statement) for statement in ast.parse(declaration).body)
        defaults = json.loads(
            json.dumps({name: value for name, (_, value) in declared.items() if name != "trials"})
        )
    except (SyntaxError, TypeError, ValueError):
        raise ValueError(
            f"Each line of the parameters cell of {path} must read `name: type = literal`, "
            "where the literal is a number, text, a truth value, None or a list."
        ) from None
    if declared.pop("trials", None) is None:
        raise ValueError(f"{path} needs a cell tagged `parameters` that declares `trials: list[int]`.")
    return Notebook(
        text,
        hashlib.sha256(json.dumps([cell.source for cell in cells]).encode()).hexdigest(),
        types={name: annotation for name, (annotation, _) in declared.items()},
        defaults=defaults,
    )


def _declared(statement: ast.stmt) -> tuple[str, tuple[str, Any]]:
    match statement:
        case ast.AnnAssign(ast.Name(name), annotation, ast.expr() as value):
            return name, (ast.unparse(annotation), ast.literal_eval(value))
    raise ValueError("not a declaration")
