"""The claims that a page makes, each tied to its place in the text."""

from functools import cache, partial
from importlib import import_module
from types import SimpleNamespace

import numpy as np

from . import formulas, prose, search, statements
from .text import chapter_text


class Page:
    """Collects claims with their computed values. `faults` then holds a text against them."""

    def __init__(self):
        self.displays, self.scopes, self.sentences = [], [], []
        self.statements, self.conclusions, self.terms = {}, [], []

    def formula(self, name, *cases, tolerance=formulas.ROUNDING, **symbols):
        """The display with this number, or whose TeX starts so, is true. `tolerance` is for ≃, ≈, → and ∝."""
        self.displays.append((name, checker(formulas.display_faults, cases, symbols, tolerance)))

    def scope(self, words, *cases, tolerance=formulas.ROUNDING, **symbols):
        """From these words on to the next scope, each formula in a sentence is true for these values.

        An expression with a sign in it that no equation holds must equal one of `values`.
        """
        self.scopes.append((words, checker(formulas.inline_faults, cases, symbols, tolerance)))

    def statement(self, title, strategy, examples=150, tolerance=formulas.ROUNDING):
        """No case that Hypothesis draws meets the conditions of this theorem and breaks its conclusion.

        A case is a dict of symbols. Its `slack`, or its own `tolerance`, allows for chance in a simulation.
        """
        self.statements[title] = statements.searcher(search.sample(strategy, examples), tolerance)

    def concludes(self, words, holds, examples=60, **free):
        """The text has these words, and `holds` is true whatever they leave free: a list or strategy each."""
        cases = search.varied(free, examples)
        assert len(cases) > 1, f"vary something that {words!r} leaves free"
        broken = next((case for case in cases if not all_true(holds(**case))), None)
        self.conclusions.append(words)
        self.sentences.append((words, (), broken and f", at {statements.shown(broken)}"))

    def names(self, *phrases):
        """These bold phrases are terms or headings, and conclude nothing."""
        self.terms += phrases

    def says(self, template, *values):
        """The text has these words, with each value where the template has a #."""
        assert template.count("#") == len(values), template
        self.sentences.append((template, values, None))

    def shows(self, words, *conditions):
        """The text has these words, and the conditions that they describe all hold."""
        assert conditions, words
        self.sentences.append((words, (), None if all_true(conditions) else ""))

    def cites(self, *phrases):
        """The numbers in these phrases are facts from elsewhere or our choices: no code computes them."""
        self.sentences += [(phrase, (), None) for phrase in phrases]

    def faults(self, text):
        kinds = [self._displays, self._inlines, self._statements, self._conclusions, self._sentences]
        return [fault for kind in kinds for fault in kind(text)]

    def _displays(self, text):
        displays = [tex.strip() for tex in prose.DISPLAY.findall(text)]
        unclaimed = set(displays)
        for name, check in self.displays:
            found = [tex for tex in displays if rf"\tag{{{name}}}" in tex or tex.startswith(name)]
            unclaimed -= set(found)
            yield from (f"formula {name}: {fault}" for tex in found for fault in check(tex))
            if not found:
                yield f"no formula is numbered or starts {name}"
        yield from (f"no claim evaluates the formula {tex}" for tex in sorted(unclaimed))

    def _inlines(self, text):
        starts = {}
        for words, check in self.scopes:
            if not (
                found := {match.start(): (words, check) for match in prose.pattern(words).finditer(text)}
            ):
                yield f"the text does not say {words!r}, where a scope starts"
            starts |= found
        searched = covered(text, statements.STATEMENT.finditer(text))
        for formula in prose.inlines(text):
            tex, place = formula[1], formula.start()
            if not prose.asserts(tex) or searched[place] and not prose.SIGN.search(tex):
                continue
            if earlier := [start for start in starts if start <= place]:
                words, check = starts[max(earlier)]
                yield from (f"${tex}$, in the scope {words!r}: {fault}" for fault in check(tex))
            else:
                yield f"${tex}$ is not evaluated: give its symbols values with page.scope"

    def _statements(self, text):
        stated = dict(statements.STATEMENT.findall(text))
        yield from (
            f"the text has no statement {title!r}" for title in self.statements if title not in stated
        )
        for title, body in stated.items():
            if title in self.statements:
                yield from (f"{title}: {fault}" for fault in self.statements[title](body))
            else:
                yield f"nothing searches for a counterexample: add page.statement({title!r}, ...)"

    def _conclusions(self, text):
        held = covered(
            text, [match for words in self.conclusions for match in prose.pattern(words).finditer(text)]
        )
        for bold in prose.bold_conclusions(text):
            if (
                bold[1] not in self.terms
                and not held[bold.start(1) : bold.end(1) - bold[1].endswith(".")].all()
            ):
                yield f"{bold[0]} needs page.concludes, or page.names if it is only a term or a heading"

    def _sentences(self, text):
        found = []
        for template, values, where_false in self.sentences:
            if not (matches := list(prose.pattern(template).finditer(text))):
                yield f"the text does not say {template!r}"
            if where_false is not None:
                yield f"it is not so that {template!r}{where_false}"
            found += matches
            for match in matches:
                for group, value in enumerate(values, 1):
                    if not prose.is_written_as(value, match[group], text[match.end(group) :].startswith("%")):
                        yield f"{match[0]!r} has {match[group]} for {np.asarray(value).item()}"
        held = covered(text, found)
        for start, stop in prose.quoted(text):
            if not held[start:stop].all():
                yield f"no claim holds {text[start:stop]} in {text[max(start - 40, 0) : stop + 20]!r}"


def checker(faults, cases, symbols, tolerance):
    cases = [symbols | case for case in cases or [{}]]
    return cache(lambda tex: formulas.guarded(faults(tex, cases, tolerance)))


def all_true(conditions):
    """For one condition or a tuple of them, each a truth value or a non-empty array of them."""
    return all(
        np.size(each) and np.all(each) for each in (conditions if type(conditions) is tuple else [conditions])
    )


def covered(text, matches):
    inside = np.zeros(len(text), dtype=bool)
    for match in matches:
        inside[slice(*match.span())] = True
    return inside


def claims_of(chapter, namespace):
    page = Page()
    import_module(f"claims.chapters.chapter_{chapter}").hold(page, SimpleNamespace(**namespace))
    return page


def check(chapter, namespace):
    """Run in a chapter's kernel, after its last cell."""
    faults = claims_of(chapter, namespace).faults(chapter_text(chapter))
    assert not faults, "\n".join(["The page and the computation disagree:", *faults])


def drawn(explorer, **setting):
    """For each panel, the (x, y) of each curve in order, at a setting that the sliders offer."""
    sliders = explorer._sliders
    assert all(value in sliders[name].values for name, value in setting.items()), setting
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
