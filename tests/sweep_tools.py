"""Shared by the tests of sweeps."""

from functools import cache

import nbformat
import pytest

from rfe_utils._data import downloads, images
from rfe_utils._data.sources import load_dataset

_loaded = cache(lambda name, classes: load_dataset(name, classes=classes))


def local_dataset(name, *, classes=2):
    """A built-in data set, loaded once. Skips the test where loading it would start a download."""
    for archive in {"mnist": images.MNIST, "cifar10": [images.CIFAR10]}.get(name, []):
        unpacked = all(downloads._find(archive, file) for file in archive.files)
        if not unpacked and not downloads._find(archive, archive.name):
            pytest.skip(f"needs {name} in RFE_DATA; rfe.{name}() downloads it")
    return _loaded(name, classes)


def run_cells(notebook, parameters):
    """A notebook's `result`, computed in this process, which saves the start of a kernel."""
    names = {}
    for cell in nbformat.reads(notebook, as_version=4).cells:
        if cell.cell_type == "code":
            run_cell(cell, names, parameters)
    return names.get("result")


def run_cell(cell, names, parameters):
    exec(cell.source, names)
    if "parameters" in cell.metadata.get("tags", []):
        names.update(parameters)
