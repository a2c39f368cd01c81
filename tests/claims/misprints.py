"""Plant misprints in a chapter's page by a seeded rule, and report those that its claims let through.

In each displayed formula, every sign and every inequality is turned round, and a few digits and symbols are
changed. Every quoted number is moved by one in its last place.
"""

import io
import random
import re
import runpy
import sys
from contextlib import redirect_stdout

from . import prose
from .page import ROOT, chapter_text, claims_of

OPPOSITES = {"+": "-", "-": "+", r"\le": r"\ge", r"\ge": r"\le", r"\min": r"\max"}
TURNABLE = re.compile(r"\+|(?<!_\{)-|\\(?:le|ge|min)\b")
# Subscripts and words are names, in which a change would only be unreadable.
NAMES = re.compile(
    r"\\(?:tag|begin|end|text|mathrm|mathbb|mathcal|operatorname)\{[^}]*\}|_\{[^}]*\}|_\w|\\[a-zA-Z]+"
)
DRAWN = 2  # digits, and symbols, changed in each formula


def in_formula(tex, rng):
    """(start, stop, replacement) for each misprint."""
    yield from ((*match.span(), OPPOSITES[match[0]]) for match in TURNABLE.finditer(tex))
    bare = NAMES.sub(lambda match: " " * len(match[0]), tex)
    digits, letters = (list(re.finditer(kind, bare)) for kind in (r"\d", "[A-Za-z]"))
    for digit in rng.sample(digits, min(DRAWN, len(digits))):
        yield *digit.span(), str(int(digit[0]) + 1)
    for letter in rng.sample(letters, min(DRAWN, len(letters))):
        if others := sorted({other[0] for other in letters} - {letter[0]}):
            yield *letter.span(), rng.choice(others)


def in_number(written, rng):
    if last := re.search(r"\d(?=\D*$)", written):
        digit = int(last[0]) + rng.choice([step for step in (-1, 1) if 0 <= int(last[0]) + step <= 9])
        return f"{written[: last.start()]}{digit}{written[last.end() :]}"
    return rng.choice([word for word in prose.LARGE_WORDS if word != written.lower()])


def misprints(text, seed):
    rng = random.Random(seed)
    for display in prose.DISPLAY.finditer(text):
        for start, stop, wrong in in_formula(display[1], rng):
            yield "formulas", display.start(1) + start, display.start(1) + stop, wrong
    for start, stop in prose.quoted(text):
        yield "numbers", start, stop, in_number(text[start:stop], rng)


def report(chapter, page, text, seed):
    assert not page.faults(text), page.faults(text)
    counts = {"formulas": 0, "numbers": 0}
    for kind, start, stop, wrong in misprints(text, seed):
        counts[kind] += 1
        if not page.faults(text[:start] + wrong + text[stop:]):
            print(f"chapter {chapter}  SURVIVED: {text[start - 40 : stop]!r} with {wrong!r} at its end")
    print(f"chapter {chapter}  misprints planted: {counts}")


if __name__ == "__main__":
    chapter, seed = sys.argv[1:]
    (script,) = ROOT.glob(f"book/{chapter}_*.py")
    with redirect_stdout(io.StringIO()):
        namespace = runpy.run_path(str(script))
    report(chapter, claims_of(chapter, namespace), chapter_text(chapter), int(seed))
