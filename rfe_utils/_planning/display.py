"""How a plan reads in a terminal and in a notebook."""

import html
import textwrap
from collections.abc import Callable
from functools import partial

import pandas as pd

from .._tables.wording import WARNING, rounded
from .advice import advice
from .splits import Splits

_FORMATS: dict[str, Callable[[float], str]] = {
    "ridge": "{:.3g}".format,
    "risk": rounded,
    "std_error": partial(rounded, digits=2),
    "split_cost": "{:.1%}".format,
    "member_mb": "{:.3g}".format,
    "gain_2x_features": "{:z.1%}".format,
    "gain_2x_data": "{:z.1%}".format,
    "loo_risk": rounded,
    "error_rate": "{:.2%}".format,
    "class_ridge": "{:.3g}".format,
    "loo_error_rate": "{:.2%}".format,
}


def as_text(plan: Splits) -> str:
    notes = [note if note.startswith(WARNING) else f"Note: {note}" for note in _notes(plan)]
    wrap = partial(textwrap.fill, width=100, break_on_hyphens=False, break_long_words=False)
    paragraphs = [*map(wrap, advice(plan)), *(wrap(note, subsequent_indent="  ") for note in notes)]
    return "\n\n".join([*_tables(plan, pd.DataFrame.to_string), "\n".join(paragraphs)])


def as_html(plan: Splits) -> str:
    paragraphs = "".join(f"<p>{html.escape(sentences)}</p>" for sentences in advice(plan))
    notes = "".join(f"<li>{html.escape(note)}</li>" for note in _notes(plan))
    # The classes and the spans keep MathJax, and JupyterLab's search for it, off a reader's dollar signs.
    notes = notes.replace("$", "<span>$</span>")
    return f'<div class="tex2jax_ignore mathjax_ignore">{html_tables(plan)}{paragraphs}<ul>{notes}</ul></div>'


def html_tables(plan: Splits) -> str:
    frame = '<div style="overflow-x: auto" tabindex="0">{}</div>'
    # On each cell, since JupyterLab's own rule for cells would override an inherited one.
    tables = "".join(map(frame.format, _tables(plan, pd.DataFrame.to_html)))
    return tables.replace("<td>", '<td style="white-space: nowrap">')


def _tables(plan: Splits, method: Callable[..., str]) -> list[str]:
    """One table or, for classes, one of error rates and one of squared errors."""
    whole = pd.DataFrame(plan)
    formats = {name: _FORMATS[name] for name in whole.select_dtypes("number") if name in _FORMATS}
    parts = [whole]
    if "error_rate" in whole:
        first = whole.filter(["N", "error_rate", "class_ridge", "loo_error_rate", "member_mb"])
        parts = [whole.filter(["K", *first]), whole.drop(columns=first.columns)]
    labelled = any(whole.index.names) or whole.index.dtype.kind != "i"
    return [method(part, index=labelled, formatters=formats, na_rep="-") for part in parts]


def _notes(plan: Splits) -> list[str]:
    return sorted(getattr(plan, "notes", []), key=lambda note: not note.startswith(WARNING))
