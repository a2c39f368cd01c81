"""Where the book's files are, and whether an optional extra is installed."""

from importlib.util import find_spec
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# Holds book/, _config.yml and _toc.yml: inside the package in a wheel, beside it in a checkout.
SOURCE = _PACKAGE / "_source" if (_PACKAGE / "_source").is_dir() else _PACKAGE.parent


def require_extra(extra: str, *modules: str) -> None:
    """Raise an ImportError that names what to install if one of the extra's `modules` is missing."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise ImportError(
            f"This needs the extra rfe-utils[{extra}] (missing: {', '.join(missing)}). Install it from where "
            f'you got rfe-utils: in a checkout, pip install ".[{extra}]".'
        )
