"""Three small public tables on which the book tests its forecasts. Readers fetch them by hand."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

from .downloads import data_folder

SOURCE = "https://github.com/jbrownlee/Datasets"
# The files have no header. Each entry is the number of rows and the columns, of which the last is the target.
TABLES = {
    "abalone": (4177, "sex length diameter height whole shucked viscera shell rings"),
    "phoneme": (5404, "harmonic1 harmonic2 harmonic3 harmonic4 harmonic5 oral"),
    "winequality-white": (
        4898,
        "fixed_acidity volatile_acidity citric_acid sugar chlorides free_so2 total_so2 density pH sulphates "
        "alcohol quality",
    ),
}
READ: set[Path] = set()  # by this process, so that a sweep's job can record their checksums


def table_path(name: str) -> Path:
    """Where the table belongs, whether or not it is there."""
    if name not in TABLES:
        raise ValueError(f"There is no sample table {name!r}; choose from {', '.join(TABLES)}.")
    return data_folder() / "tables" / f"{name}.csv"


def sample_table(name: str) -> pd.DataFrame:
    """Read one of the book's three public tables from `tables/` in the data folder.

    Args:
        name: `"abalone"`, `"phoneme"` or `"winequality-white"`. If its file is missing, the error says where
            to get it.

    Returns:
        A DataFrame whose last column is the target, with the file's checksum in `attrs["sha256"]`.
    """
    path = table_path(name)
    remedy = f"Get {path.name} from {SOURCE} and put it, unchanged, in {path.parent}."
    if not path.is_file():
        raise ValueError(f"There is no file {path}. {remedy}")
    rows, columns = TABLES[name][0], TABLES[name][1].split()
    try:
        numeric = range(name == "abalone", len(columns))
        table = pd.read_csv(path, header=None, dtype=dict.fromkeys(numeric, float))
    except ValueError as error:
        cause = str(error).strip()
        raise ValueError(f"{path} is not a headerless table of numbers ({cause}). {remedy}") from None
    if table.shape != (rows, len(columns)) or table.isin([np.nan, np.inf, -np.inf]).to_numpy().any():
        shape = f"{rows:,} full rows of {len(columns)} comma-separated cells"
        raise ValueError(f"{path} must have {shape}. {remedy}")
    READ.add(path)
    table.attrs["sha256"] = hashlib.sha256(path.read_bytes()).hexdigest()
    return table.set_axis(columns, axis="columns")
