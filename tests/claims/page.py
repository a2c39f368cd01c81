"""The claims that a page makes, each tied to its place in the text."""

import re
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import jupytext
import numpy as np

from . import formulas, prose

ROOT = Path(__file__).parents[2]
SUMMARIES = [ROOT / "README.md", ROOT / "book/reference/reproduction.md"]


class Page:
    """Collects claims with their computed values. `faults` then holds a text against them."""

    def __init__(self):
        self.displays, self.inlines, self.sentences = [], [], []

    def formula(self, name, *cases, tolerance=formulas.ROUNDING, **symbols):
        """The display with this number, or whose TeX starts so, is true. `tolerance` is for ≃, ≈ and ∝."""
        self.displays.append((name, checker([symbols | case for case in cases or [{}]], tolerance)))

    def inline(self, *starts, tolerance=formulas.ROUNDING, **symbols):
        """So is each formula in a sentence that starts in one of these ways."""
        self.inlines += [(start, checker([symbols], tolerance)) for start in starts]

    def says(self, template, *values):
        """The text has these words, with each value where the template has a #."""
        assert template.count("#") == len(values), template
        self.sentences.append((template, values, True))

    def shows(self, words, *conditions):
        """The text has these words, and the conditions that they describe all hold."""
        assert conditions, words
        self.sentences.append((words, (), all(np.size(each) and np.all(each) for each in conditions)))

    def cites(self, *phrases):
        """The numbers in these phrases are facts from elsewhere or our choices: no code computes them."""
        self.sentences += [(phrase, (), True) for phrase in phrases]

    def faults(self, text):
        return [*self._formula_faults(text), *self._sentence_faults(text)]

    def _formula_faults(self, text):
        displays = [tex.strip() for tex in prose.DISPLAY.findall(text)]
        unclaimed = set(displays)
        inlines = prose.INLINE.findall(prose.DISPLAY.sub("", text))
        for claims, candidates in [(self.displays, displays), (self.inlines, inlines)]:
            for name, check in claims:
                found = [tex for tex in candidates if rf"\tag{{{name}}}" in tex or tex.startswith(name)]
                unclaimed -= set(found)
                yield from (f"formula {name}: {fault}" for tex in found for fault in check(tex))
                if not found:
                    yield f"no formula is numbered or starts {name}"
        yield from (f"no claim evaluates the formula {tex}" for tex in sorted(unclaimed))

    def _sentence_faults(self, text):
        held = np.zeros(len(text), dtype=bool)
        for template, values, true in self.sentences:
            if not (matches := list(prose.pattern(template).finditer(text))):
                yield f"the text does not say {template!r}"
            if not true:
                yield f"it is not so that {template!r}"
            for match in matches:
                held[slice(*match.span())] = True
                for group, value in enumerate(values, 1):
                    if not prose.is_written_as(value, match[group], text[match.end(group) :].startswith("%")):
                        yield f"{match[0]!r} has {match[group]} for {np.asarray(value).item()}"
        for start, stop in prose.quoted(text):
            if not held[start:stop].all():
                yield f"no claim holds {text[start:stop]} in {text[max(start - 40, 0) : stop + 20]!r}"


def checker(cases, tolerance):
    @cache
    def check(tex):
        try:
            with np.errstate(all="ignore"):
                return list(formulas.faults(tex, cases, tolerance))
        except Exception as error:  # a misprint can hand anything to any function
            return [f"cannot be evaluated: {error!r}"]

    return check


def paragraphs(markdown):
    """One line for each paragraph, list item and table row."""
    unquoted = re.sub(r"(?m)^> ?", "", re.sub(r"(?s)```.*?```", "", markdown))
    return [" ".join(part.split()) for part in re.split(r"\n\s*\n|\n(?=\||- |\d+\. )", unquoted)]


def summary_text(chapter):
    """The parts of the README and the reproduction page whose first link is to this chapter, or to none."""
    parts = [part for path in SUMMARIES for part in paragraphs(path.read_text(encoding="utf-8"))]
    return "\n".join(p for p in parts if [*re.findall(r"/(\d\d)_\w+\.ipynb", p), None][0] == chapter)


def chapter_text(chapter):
    (script,) = ROOT.glob(f"book/{chapter}_*.py")
    cells, paired = (
        [(cell.cell_type, cell.source) for cell in jupytext.read(path).cells]
        for path in (script, script.with_suffix(".ipynb"))
    )
    assert cells == paired, f"{script.name} and its notebook differ; run `make sync`"
    markdown = "\n\n".join(source for kind, source in cells if kind == "markdown")
    return "\n".join([*paragraphs(markdown), summary_text(chapter)])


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
