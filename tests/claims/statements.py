"""Read a numbered statement as conditions and conclusions, and look for a counterexample.

The relations in a sentence that starts "Let" are conditions of all that follows. Those between "If" and
"then" are conditions of that sentence. Of two conditions joined by "or", one must hold. Every other relation
is a conclusion.
"""

import re
from functools import cache

from . import formulas, prose

STATEMENT = re.compile(r"(?m)^> \*\*((?:Theorem|Corollary|Proposition|Lemma) \d.*?)\.\*\*(.*)$")
PIECE = re.compile(
    r"\$\$(?P<display>.+?)\$\$|\$(?P<inline>[^$]+)\$|\b(?:Let|If|then|or)\b|(?<!\beq)(?<!\beqs)\.(?= |$)"
)
FULL_STOP = re.compile(r"\.\s*(\\end\{\w+\}\s*)?(\\tag\{[^}]*\}\s*)?$")
# No search can tell these words from their opposites, so a statement leaves them to its formulas.
DIRECTION = re.compile(
    r"(?i)\b(?:ris(?:es?|ing)|raises?|fall(?:s|ing)?|(?:in|de)creas\w+|lowers?|higher|larger|smaller|better"
    r"|worse|never|always|at (?:most|least)|(?:more|less) than|exceeds?|beats?|wins?|loses?)\b"
)
FEWEST_EXAMPLES = 5


def implications(body):
    """(conditions, conclusion) for each conclusion, as TeX. Each condition is a list of alternatives."""
    standing, supposed, reading, after_or = [], [], None, False
    for piece in PIECE.finditer(body):
        tex = (piece["display"] or piece["inline"] or "").strip()
        if prose.has_relation(tex):
            if reading is None:
                yield (*standing, *supposed), tex
            elif after_or:
                reading[-1].append(tex)
            else:
                reading.append([tex])
        after_or = piece[0] == "or"
        if piece[0] == "." or piece["display"] and FULL_STOP.search(tex):
            supposed, reading = [], None
        elif not tex and not after_or:
            reading = {"Let": standing, "If": supposed, "then": None}[piece[0]]


def searcher(draws, tolerance):
    """A check of a statement's text. An example is a dict of symbols, or for ∼ and ∝ a list of them.

    A draw is one example, or a tuple of those that are cheap to compute together.
    """
    examples = [example for draw in draws for example in (draw if isinstance(draw, tuple) else [draw])]
    groups = [example if isinstance(example, list) else [example] for example in examples]

    @cache
    def untrue(tex, index):
        return list(formulas.untrue(tex, groups[index], tolerance))

    @cache
    def is_met(condition, index):
        """Chance may excuse a conclusion, but does not loosen a condition."""
        return not any(formulas.untrue(condition, [case | {"slack": 0} for case in groups[index]], tolerance))

    def meets(conditions, index):
        return all(any(is_met(tex, index) for tex in alternatives) for alternatives in conditions)

    def strict_places(tex, case):
        for place, (left, relation, right) in enumerate(formulas.steps(tex, case)):
            reverse = formulas.REVERSES.get(relation)
            if not reverse or not formulas.holds(left, reverse, right, tolerance, case.get("slack", 0)):
                yield place

    def faults(body):
        words = prose.INLINE.sub("", prose.DISPLAY.sub("", body))
        yield from (
            f"no search can test a word of direction. Say {word!r} with a formula."
            for word in DIRECTION.findall(words)
        )
        if not (found := list(implications(body))):
            yield "no formula states its conclusion. Write it as a relation, outside any 'Let' or 'If'."
        for conditions, conclusion in found:
            met = [index for index in range(len(groups)) if meets(conditions, index)]
            broken = next((index for index in met if untrue(conclusion, index)), None)
            if broken is not None:
                fault = untrue(conclusion, broken)[0]
                yield f"{conclusion} has a counterexample: at {shown(groups[broken][0])} {fault}"
            elif len(met) < FEWEST_EXAMPLES:
                yield (
                    f"only {len(met)} of the {len(groups)} examples meet the conditions {conditions}. "
                    f"Change the strategy, so that at least {FEWEST_EXAMPLES} do."
                )
            else:
                untold = set(range(len(formulas.steps(conclusion, groups[met[0]][0]))))
                for index in met:
                    untold -= set(untold and strict_places(conclusion, groups[index][0]))
                if untold:
                    yield f"no example tells {conclusion} from its reverse. Draw one in which it is strict."

    return cache(lambda body: formulas.guarded(faults(body)))


def shown(case):
    return {name: value for name, value in case.items() if len(repr(value)) < 100 and not callable(value)}
