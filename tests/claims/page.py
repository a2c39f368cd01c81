"""The claims that a page makes, each tied to its place in the text."""

import inspect
import re
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from . import formulas, prose, search, statements
from .text import chapter_text, claims_file


class Page:
    """Collects claims with their computed values. `faults` then holds a text against them."""

    def __init__(self):
        self.displays, self.scopes, self.sentences = [], [], []
        self.statements, self.conclusions, self.terms = {}, [], []

    def formula(self, name, *cases, tolerance=formulas.ROUNDING, **symbols):
        """The display with this number, or whose TeX starts so, is true. `tolerance` is for ≃, ≈, → and ∝."""
        self.displays.append((caller(), name, checker(formulas.display_faults, cases, symbols, tolerance)))

    def scope(self, words, *cases, tolerance=formulas.ROUNDING, **symbols):
        """From these words on to the next scope, each formula in a sentence is true for these values.

        An expression with a sign in it that no equation holds must equal one of `values`.
        """
        self.scopes.append((caller(), words, checker(formulas.inline_faults, cases, symbols, tolerance)))

    def statement(self, title, strategy, examples=150, tolerance=formulas.ROUNDING):
        """No case that Hypothesis draws meets the conditions of this theorem and breaks its conclusion.

        A case is a dict of symbols. Its `slack`, or its own `tolerance`, allows for chance in a simulation.
        """
        self.statements[title] = caller(), statements.searcher(search.sample(strategy, examples), tolerance)

    def concludes(self, words, holds, examples=60, **free):
        """The text has these words, and `holds` is true whatever they leave free: a list or strategy each."""
        cases = search.varied(free, examples)
        assert len(cases) > 1, f"{caller()}: vary something that {words!r} leaves free, as in K=[2, 8]"
        broken = next((case for case in cases if not all_true(holds(**case))), None)
        self.conclusions.append(words)
        self.sentences.append((caller(), words, (), broken and f"it is false at {statements.shown(broken)}"))

    def names(self, *phrases):
        """These bold phrases are terms or headings, and conclude nothing."""
        self.terms += phrases

    def says(self, template, *values):
        """The text has these words, with each value where the template has a #."""
        assert template.count("#") == len(values), (
            f"{caller()}: {template!r} has {template.count('#')} # for {len(values)} values. Give each # one."
        )
        assert all(np.size(value) == 1 and value is not None for value in values), (
            f"{caller()}: {template!r} is given {values}; give each # a single number"
        )
        self.sentences.append((caller(), template, values, None))

    def shows(self, words, *conditions):
        """The text has these words, and the conditions that they describe all hold."""
        assert conditions, f"{caller()}: give {words!r} a condition to check, or use page.cites"
        self.sentences.append((caller(), words, (), next(unmet(conditions), None)))

    def cites(self, *phrases):
        """The numbers in these phrases are facts from elsewhere or our choices: no code computes them."""
        self.sentences += [(caller(), phrase, (), None) for phrase in phrases]

    def faults(self, text):
        kinds = [self._displays, self._inlines, self._statements, self._conclusions, self._sentences]
        return [fault for kind in kinds for fault in kind(text)]

    def _displays(self, text):
        displays = [tex.strip() for tex in prose.DISPLAY.findall(text)]
        unclaimed = set(displays)
        for line, name, check in self.displays:
            found = [tex for tex in displays if rf"\tag{{{name}}}" in tex or tex.startswith(name)]
            unclaimed -= set(found)
            yield from (f"{line}: formula {name}: {fault}" for tex in found for fault in check(tex))
            if not found:
                yield (
                    f"{line}: no displayed formula is numbered {name} or starts so. "
                    "Give its \\tag or the start of its TeX, or delete the claim."
                )
        for tex in sorted(unclaimed):
            name = tag[1] if (tag := re.search(r"\\tag\{(.*?)\}", tex)) else tex[:20]
            yield f'No claim evaluates $$ {tex} $$. Add page.formula(r"{name}", symbol=value, ...).'

    def _inlines(self, text):
        starts = {}
        for line, words, check in self.scopes:
            if not (found := {match.start(): (line, check) for match in prose.pattern(words).finditer(text)}):
                yield f"{line}: {prose.missing(words, text)}"
            starts |= found
        searched = covered(text, statements.STATEMENT.finditer(text))
        for formula in prose.inlines(text):
            tex, place = formula[1], formula.start()
            if not prose.asserts(tex) or searched[place] and not prose.SIGN.search(tex):
                continue
            if earlier := [start for start in starts if start <= place]:
                line, check = starts[max(earlier)]
                yield from (f"{line}: ${tex}$, in this scope: {fault}" for fault in check(tex))
            else:
                yield f'No claim evaluates ${tex}$. Add page.scope("words before it", symbol=value, ...).'

    def _statements(self, text):
        stated = dict(statements.STATEMENT.findall(text))
        for title, (line, check) in self.statements.items():
            if title in stated:
                yield from (f"{line}: {title}: {fault}" for fault in check(stated[title]))
            else:
                yield (
                    f"{line}: no block quote starts **{title}.**; the text has {list(stated)}. "
                    "Give the whole bold title, or delete the claim."
                )
        for title in stated:
            if title not in self.statements:
                yield f"Nothing searches for a counterexample. Add page.statement({title!r}, strategy)."

    def _conclusions(self, text):
        held = covered(
            text, [match for words in self.conclusions for match in prose.pattern(words).finditer(text)]
        )
        for bold in prose.bold_conclusions(text):
            if (
                bold[1] not in self.terms
                and not held[bold.start(1) : bold.end(1) - bold[1].endswith(".")].all()
            ):
                yield (
                    f"{bold[0]} is bold, so it needs page.concludes with all its words, "
                    "or page.names if it is only a term or a heading."
                )

    def _sentences(self, text):
        found = []
        for line, template, values, falsehood in self.sentences:
            if not (matches := list(prose.pattern(template).finditer(text))):
                yield f"{line}: {prose.missing(template, text)}"
            if falsehood:
                yield f"{line}: the text says {template!r}, but {falsehood}. Mend the text or the code."
            found += matches
            for match in matches:
                for group, value in enumerate(values, 1):
                    number = value, match[group], text[match.end(group) :].startswith("%")
                    if not prose.is_written_as(*number):
                        several = f" These words occur {len(matches)} times; quote more to single one out."
                        yield f"{line}: in {match[0]!r}, {prose.mismatch(*number)}" + several * (
                            len(matches) > 1
                        )
        held = covered(text, found)
        for start, stop in prose.quoted(text):
            if not held[start:stop].all():
                yield (
                    f"No claim holds the {text[start:stop]} in {text[max(start - 40, 0) : stop + 20]!r}. Add "
                    'page.says("its words, with # for it", value), or, if no code computes it, page.cites.'
                )


def caller():
    """The file and line that made a claim."""
    frame = inspect.currentframe()
    while frame.f_code.co_filename == __file__:
        frame = frame.f_back
    return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"


def checker(faults, cases, symbols, tolerance):
    cases = [symbols | case for case in cases or [{}]]
    return cache(lambda tex: formulas.guarded(faults(tex, cases, tolerance)))


def all_true(conditions):
    """For one condition or a tuple of them, each a truth value or a non-empty array of them."""
    return all(
        np.size(each) and np.all(each) for each in (conditions if type(conditions) is tuple else [conditions])
    )


def unmet(conditions):
    for number, each in enumerate(conditions, 1):
        if not np.size(each):
            yield f"condition {number} is empty"
        elif not np.all(each):
            share = f" in {np.size(each) - np.count_nonzero(each)} of its {np.size(each)} entries"
            yield f"condition {number} is false" + share * (np.size(each) > 1)


def covered(text, matches):
    inside = np.zeros(len(text), dtype=bool)
    for match in matches:
        inside[slice(*match.span())] = True
    return inside


class Chapter(SimpleNamespace):
    """The chapter's variables, which its claims know as `c`."""

    def __getattr__(self, name):
        raise AttributeError(
            f"{caller()}: the chapter has no variable {name!r}. "
            "If all its cells ran, change or delete this claim."
        )


def claims_of(chapter, namespace):
    page = Page()
    import_module(f"claims.chapters.{claims_file(chapter).stem}").hold(page, Chapter(**namespace))
    return page


def assert_holds(chapter, page, text):
    files = f"book/{chapter}_*.py and tests/claims/chapters/chapter_{chapter}.py"
    summaries = "The text includes each part of the README or the reproduction page that first links here."
    faults = page.faults(text)
    assert not faults, "\n- ".join([f"{files} disagree. {summaries}", *faults])


def check(chapter, namespace):
    """Run in a chapter's kernel, after its last cell."""
    assert_holds(chapter, claims_of(chapter, namespace), chapter_text(chapter))


def drawn(explorer, **setting):
    """For each panel, the (x, y) of each curve in order, at a setting that the sliders offer."""
    sliders = explorer._sliders
    for name, value in setting.items():
        assert name in sliders and value in sliders[name].values, (
            f"{caller()}: no slider stops at {name} = {value}. Choose from "
            f"{ {each: list(slider.values) for each, slider in sliders.items()} }."
        )
    start = {
        name: slider.values[0] if slider.start is None else slider.start for name, slider in sliders.items()
    }
    points = partial(np.asarray, dtype=float)
    return [
        [SimpleNamespace(x=points(curve.x), y=points(curve.y), ylim=panel.ylim) for curve in panel.curves]
        for panel in explorer._draw(**start | setting)
    ]


def settings(explorer):
    """Every setting of the sliders."""
    grid = [{}]
    for name, slider in explorer._sliders.items():
        grid = [setting | {name: value} for setting in grid for value in slider.values]
    return grid
