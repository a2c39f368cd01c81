"""Find parameter files by name, and check one completely before anything runs."""

import itertools
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from rfe_utils._checks.arrays import at_least
from rfe_utils._data import sources
from rfe_utils._data.dataset import require_classes
from rfe_utils._installation import SOURCE
from rfe_utils._models.features import named

from ..files import user_path
from .notebooks import Notebook, read_notebook
from .values import convert, is_axis, refuse_unknown

FOLDER = SOURCE / "book" / "sweeps"
FORMAT_VERSION = 1
MAX_TRIALS = 100_000
_KEYS = ("notebook", "parameters", "trials", "trials_per_job", "figures", "format_version")


class Sweep(NamedTuple):
    name: str
    notebook_name: str
    notebook: Notebook
    parameters: dict[str, Any]  # every one that the notebook declares, except `trials`
    data: str | None  # the `data` parameter, with a file's path made absolute
    jobs: list[list[int]]  # the trial numbers of each
    folder: Path  # the notebook's own
    axes: tuple[str, ...] = ()  # the parameters that take one value, and were given a list
    points: tuple["Sweep", ...] = ()  # a sweep for each combination of their values
    files: tuple[str, ...] = ()  # those that parameters besides `data` name, where a job would open them

    @property
    def label(self) -> str:
        point = ", ".join(f"{name} = {self.parameters[name]!r}" for name in self.axes if not self.points)
        return f"{self.name} ({point})" if point else self.name


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text, and refuses a repeated key, of which YAML would keep only the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        names = [key.value for key, _ in node.value]
        if len(mapping) < len(names):
            raise ValueError(f"{max(names, key=names.count)} is given twice; keep one.")
        return mapping


def find(name: str) -> list[Path]:
    """The parameter files meant by a path, `paper`, a figure, or the name of one of the book's files."""
    if Path(name).suffix.lower() in (".yml", ".yaml"):
        if not user_path(name).is_file():
            raise ValueError(f"There is no parameter file {name}.")
        return [user_path(name)]
    files = sorted(FOLDER.glob("*.yml"))
    groups = {"paper": [path for path in files if path.stem != "quick"]}
    for path in files:
        with _naming(path):
            figures = convert("figures", _settings(path).get("figures", ""), "list[str] | None") or []
        for group in dict.fromkeys([path.stem, *(f"figure{figure}" for figure in figures)]):
            groups.setdefault(group, []).append(path)
    known = next((group for group in groups if group.lower() == name.lower()), name)
    refuse_unknown([known], sorted(groups), "a .yml file or one of the book's sweeps")
    return groups[known]


def read_sweep(path: Path) -> Sweep:
    with _naming(path):
        return _sweep(path, _settings(path))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _settings(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            settings = yaml.load(file, _TextLoader)
    except yaml.reader.ReaderError as error:
        raise ValueError(f"This is not UTF-8 text; save it as that. {error}") from None
    except (RecursionError, yaml.YAMLError) as error:
        raise ValueError(f"This is not valid YAML: {error}") from None
    if not isinstance(settings, dict):
        raise ValueError("A parameter file holds lines such as `notebook: grid` and `trials: 10`.")
    return settings


def _sweep(path: Path, settings: dict[str, Any]) -> Sweep:
    if (version := convert("format_version", settings.get("format_version", "1"), "int")) > FORMAT_VERSION:
        raise ValueError(
            f"This has format version {version}; upgrade rfe-utils, which reads {FORMAT_VERSION}."
        )
    refuse_unknown(settings, _KEYS, "a key of a parameter file")
    if missing := [key for key in ("notebook", "trials") if key not in settings]:
        raise ValueError(f"Add a line for `{missing[0]}:`.")
    trials, per_job = (convert(key, settings.get(key, "1"), "int") for key in ("trials", "trials_per_job"))
    if not 1 <= trials <= MAX_TRIALS or per_job < 1:
        raise ValueError(f"trials must be from 1 to {MAX_TRIALS:,}, and trials_per_job at least 1.")

    notebook_name = convert("notebook", settings["notebook"], "str")
    notebook_path = _notebook_path(notebook_name, path.parent)
    notebook = read_notebook(notebook_path)
    given = settings.get("parameters") or {}
    if not isinstance(given, dict):
        raise ValueError("parameters must be followed by indented lines of the form `name: value`.")
    refuse_unknown(given, notebook.types, f"a parameter of the notebook {notebook_name}")
    parameters = dict(notebook.defaults)
    for name, value in given.items():
        declared = notebook.types[name]
        parameters[name] = convert(name, value, f"list[{declared}]" if is_axis(value, declared) else declared)
    axes = {name: value for name, value in parameters.items() if is_axis(value, notebook.types[name])}
    for name, values in axes.items():
        if not values or len({*map(repr, values)}) < len(values):
            raise ValueError(f"A list makes {name} an axis, which needs different values, but got {values}.")
    if trials * math.prod(map(len, axes.values())) > MAX_TRIALS:
        raise ValueError(f"The axes {', '.join(axes)} come to more than {MAX_TRIALS:,} trials; shorten them.")

    jobs = [list(range(first, min(first + per_job, trials))) for first in range(0, trials, per_job)]
    whole = Sweep(
        path.stem, notebook_name, notebook, {}, None, jobs, notebook_path.parent.resolve(), (*axes,)
    )
    points = tuple(
        _point(whole, parameters | dict(zip(axes, values, strict=True)), path.parent)
        for values in itertools.product(*axes.values())
    )
    whole = whole._replace(files=tuple({file for point in points for file in point.files}), points=points)
    return whole._replace(parameters=points[0].parameters | axes) if axes else points[0]


def _point(sweep: Sweep, parameters: dict[str, Any], folder: Path) -> Sweep:
    parameters = sweep.notebook.prepared(parameters)
    if not sweep.notebook_name.endswith(".ipynb"):  # a reader's notebook may mean something else by these
        named(parameters.get("features", "relu"), dimension=1)
        require_classes(parameters.get("classes", 2))
        at_least("ridge", parameters.get("ridge", 0), 0, infinite=True)
    source = parameters["data"] if isinstance(parameters.get("data"), str) else None
    if source is not None and source not in sources.BUILT_IN:
        source = str((folder / user_path(source)).resolve())
        sources.require_data_file(Path(source))
    texts = _texts([value for name, value in parameters.items() if not (name == "data" and source)])
    paths = (os.path.join(sweep.folder, os.path.expanduser(text)) for text in texts)
    return sweep._replace(parameters=parameters, data=source, files=tuple(filter(os.path.isfile, paths)))


def _texts(value: Any) -> list[str]:
    if isinstance(value, list):
        return [text for entry in value for text in _texts(entry)]
    return [value] if isinstance(value, str) else []


def _notebook_path(name: str, folder: Path) -> Path:
    if name.endswith(".ipynb"):
        if not (folder / name).is_file():
            raise ValueError(f"There is no notebook {folder / name}.")
        return folder / name
    names = sorted(path.stem for path in FOLDER.glob("*.ipynb"))
    refuse_unknown([name], names, "an .ipynb file or one of the book's sweep notebooks")
    return FOLDER / f"{name}.ipynb"
