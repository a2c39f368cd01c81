"""How a plan reads in a terminal, in a notebook and as JSON."""

import html
import re
import textwrap
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from ..tables.wording import WARNING, rounded
from .advice import details, headlines
from .forecast import GAINS
from .splits import Splits

_LEGEND = (
    "* recommended; risk: mean squared error; split_cost: over the lowest; gain: its fall, by the theory"
)
_CLASS_LEGEND = "* recommended; K members of N features each; error_rate: at the penalty class_ridge"
_QUOTED = r"""(?:'[^']*'|"[^"]*")"""
_FLAG = rf"--[a-z-]+[ =](?:{_QUOTED}|[^\s'])+"
_REMEDY = re.compile(rf"{_FLAG}(?: {_FLAG})*|\w+=\[?{_QUOTED}(?:, {_QUOTED})*")
_FORMATS: dict[str, Callable[[float], str]] = {
    **dict.fromkeys(["ridge", "class_ridge", "member_mb"], "{:.3g}".format),
    **dict.fromkeys(["risk", "theory_risk", "loo_risk"], rounded),
    **dict.fromkeys(["split_cost", *GAINS], "{:z.1%}".format),
    **dict.fromkeys(["error_rate", "loo_error_rate"], "{:.2%}".format),
    "std_error": partial(rounded, digits=2),
}


def as_text(plan: Splits) -> str:
    notes = [_wrap(f"Note: {note}", indent="  ") for note in plain_notes(plan)]
    tables = ["\n".join(filter(None, parts)) for parts in _tables(plan, pd.DataFrame.to_string)]
    parts = ["\n".join(map(_wrap, headlines(plan))), *tables, "\n".join([*map(_wrap, details(plan)), *notes])]
    return "\n\n".join(filter(None, parts))


def _wrap(text: str, indent: str = "") -> str:
    """A remedy stays on one line, so that it can be pasted."""
    text = _REMEDY.sub(lambda remedy: remedy[0].replace(" ", "\0"), text)
    lines = textwrap.fill(text, 100, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False)
    return lines.replace("\0", " ")


def as_html(plan: Splits) -> str:
    def each(tag: str, texts: list[str]) -> str:
        # The spans and the classes keep MathJax, and JupyterLab's search for it, off a reader's dollar signs.
        return "".join(f"<{tag}>{html.escape(text).replace('$', '<span>$</span>')}</{tag}>" for text in texts)

    content = each("p", headlines(plan)) + html_tables(plan) + each("p", details(plan))
    content += f"<ul>{each('li', plain_notes(plan))}</ul>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'


def as_records(plan: Splits) -> list[dict[str, Any]]:
    """The rows, for JSON. The recommended one also carries all that is said in words."""
    table = pd.DataFrame(plan).join(plan.errors()[["low", "high"]], on="K")
    table["recommended"] = table["K"] == plan.recommended_K
    facts = {name: getattr(plan, name) for name in ("baseline", "baseline_error_rate", "held_out", "rivals")}
    facts |= {"advice": headlines(plan) + details(plan), "notes": plain_notes(plan)}
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return [row | facts if row["recommended"] else row for row in rows]


def plain_notes(plan: Splits) -> list[str]:
    return [note for note in getattr(plan, "notes", []) if not note.startswith(WARNING)]


def html_tables(plan: Splits) -> str:
    shown = ""
    for heading, table, legend in _tables(plan, pd.DataFrame.to_html):
        if heading:
            shown += f"<p><b>{heading}</b></p>"
        table = re.sub(r"(?<=<th>)\w+", lambda name: name[0].replace("_", "_<wbr>"), table)  # so that it fits
        shown += f'<div style="overflow-x: auto" tabindex="0">{table}</div>'
        if legend:
            shown += f"<p><small>{legend}</small></p>"
    # On each cell, since JupyterLab's own rule for cells would override an inherited one.
    return shown.replace("<td>", '<td style="white-space: nowrap">')


def _tables(plan: Splits, method: Callable[..., str]) -> list[tuple[str, str, str]]:
    """Heading, table and legend. Classes have one table of error rates and one of squared errors."""
    whole = pd.DataFrame(plan)
    formats = {name: _FORMATS[name] for name in whole.select_dtypes("number") if name in _FORMATS}
    parts = [("", whole, "")]
    if plan.can_recommend:
        formats["K"] = lambda K: f"* {K}" if plan.recommended_K == K else str(K)
        parts = [("", whole, _LEGEND)]
    if plan.can_recommend and "error_rate" in whole:
        first = whole.filter(["N", "error_rate", "class_ridge", "loo_error_rate", "member_mb"])
        parts = [
            ("Wrong classes", whole.filter(["K", *first]), _CLASS_LEGEND),
            ("Squared error of the classes' scores", whole.drop(columns=first.columns), _LEGEND),
        ]
    labelled = any(whole.index.names) or whole.index.dtype.kind != "i"
    options = {"index": labelled, "formatters": formats, "na_rep": "-"}
    return [(heading, method(part, **options), legend) for heading, part, legend in parts]
