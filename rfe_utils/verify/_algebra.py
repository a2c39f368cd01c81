"""Exact checks on SymPy expressions."""

from typing import Any


def identical(left: Any, right: Any) -> bool:
    """Whether two rational SymPy expressions are equal for all values of their symbols."""
    return (left - right).together().as_numer_denom()[0].expand() == 0


def positive(expression: Any) -> bool:
    """Whether a SymPy expression is a ratio of polynomials whose terms all have one sign.

    With positive symbols, that proves it positive. False means only that this simple proof fails.
    """
    if not all(symbol.is_positive for symbol in expression.free_symbols):
        raise ValueError("expression has a symbol that is not declared with positive=True.")
    terms = [
        term for part in expression.cancel().as_numer_denom() for term in part.expand().as_ordered_terms()
    ]
    return all(term.is_positive for term in terms) or all(term.is_negative for term in terms)
