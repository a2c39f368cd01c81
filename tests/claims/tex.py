r"""Read a formula as it is typeset, and compute each side of each of its relations.

Symbols are looked up under Python names: `\bar w` is `w_bar`, `\mathrm{Df}_1` is `Df_1`, `x'` is `x_prime`,
`f_*` is `f_star`, `\lambda` is `ridge` and `\sigma^2` is `noise_var`. Failing that, a subscript is an index
that counts from 1: `q_t` is `q[t - 1]`, and `G_{-i}` is `G_without[i - 1]`. A flat array is a column, a
product of arrays is a matrix product, and a Python function applies to the factor after it. Values may be
SymPy expressions.
"""

import re
from functools import cache, reduce
from itertools import product
from typing import NamedTuple

import numpy as np
import sympy as sp
from lark import Lark, Token, UnexpectedInput
from scipy.integrate import quad
from scipy.linalg import fractional_matrix_power

GRAMMAR = r"""
start: clause ("," clause)*
clause: total (RELATION total)*
total: SIGN? term (SIGN term)*
term: _item+ _operator? | _operator
_item: _factor | reciprocal | DOT
reciprocal: "/" _factor
_operator: loop | prefix
loop: LOOP (_POWER total "}")? term
prefix: PREFIX term
_factor: _atom | power | transpose
power: _atom _POWER total "}"
transpose: _atom _TRANSPOSE
_atom: name | number | group | entry | fraction | root | length | mean | integral
name: NAME
number: NUMBER
group: "(" total ("," total)* ")" | "[" total "]" | "{" total "}"
entry: "(" total ENTRY
fraction: _FRAC total "}" "{" total "}"
root: _SQRT total "}"
length: "⟦" total "⟧"
mean: "⟨" total "⟩"
integral: _INT total "}" _POWER total "}" term DIFFERENTIAL

RELATION.2: /[=<>]|\\(simeq|approx|sim|propto|le|ge|ll|gg|ne|to)(?![a-z])/
LOOP.2: /\\(sum|mathbb\{E\})_\{[^}]*\}/
PREFIX.2: /\\operatorname\{tr\}|\\partial/
DIFFERENTIAL.2: /\\mathrm\{d\}\s*(\\[a-z]+|[a-z])/
DOT.2: "\\cdot"
ENTRY.2: /\)_\{[a-z]+\}/
_TRANSPOSE.3: "^{\\top}"
_POWER.2: "^{"
_FRAC.2: "\\frac{"
_SQRT.2: "\\sqrt{"
_INT.2: "\\int_{"
NAME: /\\(bar|hat|tilde|dot) ?/? LETTER "'"? /_\{[^{}]*\}/?
LETTER: /(\\(mathrm|mathcal|operatorname|text)\{[\w ]+\}|\\[A-Za-z]+|[A-Za-z])/
NUMBER: /\d+(\.\d+)?/
SIGN: /[+-]/
%ignore /\s+/
"""
PARSER = Lark(GRAMMAR, parser="lalr")
RESHAPE = "An array is read as a column or a matrix; to try several values, give several cases."
LOOP_RANGE = re.compile(r"_\{(.*?)(?:(=|<|\\ne)(.*))?\}")

# Each rewrites layout, or shorthand, and keeps the meaning.
TIDYING = [
    (r"\\tag\{[^}]*\}|\\(begin|end)\{\w+\}|&|\\(textstyle|left|right|[Bb]igg?)(?![a-z])", " "),
    (r"\\\\\s*(?==|\\simeq|\\sim|\\ge|\\le|\+)", " "),
    (r"\\\\|\\q?quad|\\text\{(where|and)\}", ","),
    (r"\\[,;! ]|\\times", " "),
    (r"(\\[lg]e)\s*\\dots\s*\1", r"\1"),
    (r"\{,\}", ""),
    (r"_\{\\text\{[^}]*\}\}|\\underbrace", ""),
    (r"\\tfrac", r"\\frac"),
    (r"\\frac(\d)(\w)", r"\\frac{\1}{\2}"),
    (r"\bE\^([1K])", r"E_\1"),
    (r"\\sigma\^2", r"\\mathrm{noise var}"),
    (r"\\mathrm\{Bias\}\^2", r"\\mathrm{Bias2}"),
    (r"([_^])(\\[a-z]+|[\w*])", r"\1{\2}"),
    (r"\|([^|]+)\|", r"⟦\1⟧"),
    (r"\\langle", "⟨"),
    (r"\\rangle", "⟩"),
    (r"(,\s*)+", ","),
    (r"[.,\s]+$", ""),
]


def either(numeric, symbolic):
    return lambda value: symbolic(value) if isinstance(value, sp.Expr) else numeric(value)


CONSTANTS = {
    "pi": np.pi,
    "infty": np.inf,
    "min": min,
    "max": max,
    "sin": np.sin,
    "cos": np.cos,
    "log": either(np.log, sp.log),
    "diag": lambda column: np.diag(np.ravel(column)),
    "tr": np.trace,
}


class Misread(Exception):
    """The formula means nothing for the values that it was given."""


class Over(NamedTuple):
    """The values of an index. Outside a sum or a mean, it takes one of them that is not the first."""

    values: range | list

    @property
    def typical(self):
        return self.values[(len(self.values) + 1) // 3]


def upto(count):
    return Over(range(1, count + 1))


def clauses(tex, symbols):
    """For each comma-separated part: the values of its sides, and the relations between them."""
    reader = Reader({**CONSTANTS, **symbols})
    return [
        ([reader(side) for side in clause.children[::2]], [str(sign) for sign in clause.children[1::2]])
        for clause in parse(tex).children
    ]


def signed_sides(tex):
    """In the same order, whether each side has a +, a −, a min or a max in it."""
    return [
        [
            any(side.scan_values(lambda token: token in ("+", "-", r"\min", r"\max")))
            for side in clause.children[::2]
        ]
        for clause in parse(tex).children
    ]


@cache
def parse(tex):
    tidy = reduce(lambda text, rule: re.sub(*rule, text), TIDYING, tex)
    try:
        return PARSER.parse(tidy)
    except UnexpectedInput as error:
        raise Misread(
            f"the TeX cannot be read at {tidy[error.pos_in_stream :][:20]!r}. "
            "Spell it more plainly, or extend GRAMMAR in tests/claims/tex.py."
        ) from None


@cache
def spelling(name):
    """The Python name of a symbol, and its subscript."""
    accent, base, prime, subscript = re.fullmatch(
        r"(?:\\(bar|hat|tilde|dot) ?)?(?:\\[a-z]+(?=\{))?[\\{]?([A-Za-z0-9 ]+)\}?('?)(?:_\{(.*)\})?", name
    ).groups("")
    base = "ridge" if base == "lambda" else "Normal" if "mathcal" in name else base.replace(" ", "_")
    return "_".join(filter(None, [base, accent, prime and "prime"])), subscript.replace("*", "star")


def shaped(value):
    if isinstance(value, np.ndarray):
        return value.item() if value.size == 1 else value[:, None] if value.ndim == 1 else value
    return value


def times(left, right):
    if np.ndim(left) and np.ndim(right):
        if left.shape[1] != right.shape[0]:
            raise Misread(f"matrices of shapes {left.shape} and {right.shape} are multiplied. {RESHAPE}")
        return shaped(left @ right)
    return left * right


def plus(left, right):
    if np.shape(left) != np.shape(right):
        raise Misread(f"terms of shapes {np.shape(left)} and {np.shape(right)} are added. {RESHAPE}")
    return left + right


class Reader:
    """Computes a parsed formula. Each method is a rule of the grammar."""

    def __init__(self, symbols):
        self.symbols = symbols

    def __call__(self, tree):
        return shaped(getattr(self, tree.data)(*tree.children))

    def given(self, **values):
        return Reader({**self.symbols, **values})

    def lookup(self, name):
        if name not in self.symbols:
            raise Misread(f"{name} has no value. Give the claim {name}=..., or mend the formula.")
        value = self.symbols[name]
        return value.typical if isinstance(value, Over) else value

    def values_of(self, index):
        if not isinstance(self.symbols.get(index), Over):
            raise Misread(f"the index {index} has no range. Give the claim {index}=upto(count), from tex.py.")
        return self.symbols[index].values

    def indexed(self, array, indices):
        return reduce(lambda rows, index: rows[self.lookup(index) - 1], indices, array)

    def name(self, token):
        base, subscript = spelling(token)
        if not subscript or f"{base}_{subscript}" in self.symbols:
            return self.lookup(f"{base}_{subscript}".rstrip("_"))
        if subscript.startswith("0"):  # N_{0j} is member j's N_0
            return self.indexed(self.lookup(f"{base}_0"), subscript[1:])
        if subscript.startswith("-"):
            return self.indexed(self.lookup(f"{base}_without"), subscript[1:])
        return self.indexed(self.lookup(base), subscript)

    def number(self, token):
        return float(token) if "." in token else int(token)

    def total(self, *parts):
        parts = parts if isinstance(parts[0], Token) else ("+", *parts)
        terms = zip(parts[::2], parts[1::2], strict=True)
        return reduce(plus, [-self(term) if sign == "-" else self(term) for sign, term in terms])

    def term(self, *items):
        factors = []
        for item in items:
            if isinstance(item, Token):  # a dot product
                factors = [np.transpose(reduce(times, factors))]
                continue
            value = self(item)
            if factors and callable(factors[-1]) and not isinstance(factors[-1], sp.Expr):
                value = shaped(factors.pop()(*(value if type(value) is tuple else [value])))
            factors.append(value)
        return reduce(times, factors)

    def reciprocal(self, denominator):
        return 1 / self(denominator)

    def fraction(self, numerator, denominator):
        return self(numerator) / self(denominator)

    def group(self, *parts):
        return self(parts[0]) if len(parts) == 1 else tuple(map(self, parts))

    def entry(self, array, token):
        value = self(array)
        return self.indexed(value.ravel() if value.shape[1] == 1 else value, token[3:-1])

    def power(self, base, exponent):
        value, order = self(base), self(exponent)
        if not np.ndim(value):
            return (1.0 * value) ** order
        return (
            np.linalg.matrix_power(value, order)
            if isinstance(order, int)
            else fractional_matrix_power(value, order)
        )

    def transpose(self, matrix):
        return np.transpose(self(matrix))

    def root(self, radicand):
        return self(radicand) ** 0.5

    def length(self, vector):
        return np.linalg.norm(self(vector))

    def prefix(self, token, operand):
        return self.lookup(spelling(token)[0])(self(operand))

    def mean(self, body):
        """Angle brackets are the mean over the rows i."""
        return np.mean([self.given(i=row)(body) for row in self.values_of("i")])

    def loop(self, token, *rest):
        indices, relation, bound = LOOP_RANGE.search(token.replace(" ", "")).groups()
        names = indices.replace("\\", "").split(",")
        if relation == "=":
            ranges = [range(int(bound), self(rest[0]) + 1)]
        elif relation == "<":
            ranges = [range(1, self.lookup(bound))]
        elif relation:
            ranges = [[at for at in self.values_of(indices) if at != self.lookup(bound)]]
        else:
            ranges = [self.values_of(name) for name in names]
        terms = [self.given(**dict(zip(names, at, strict=True)))(rest[-1]) for at in product(*ranges)]
        return sum(terms) if "sum" in token else sum(terms) / len(terms)

    def integral(self, low, high, integrand, differential):
        variable = differential.removeprefix(r"\mathrm{d}").strip("\\ ")
        return quad(lambda at: self.given(**{variable: at})(integrand), self(low), self(high))[0]
