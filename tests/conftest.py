from collections import defaultdict
from pathlib import Path

import nbformat
from hypothesis import settings
from nbval.plugin import IPyNbCell

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

TESTS = Path(__file__).resolve().parent
HOLD_THE_PAGE = """
import sys
sys.path.insert(0, {tests!r})
from claims.page import check
check({chapter!r}, globals())
"""


def pytest_collection_modifyitems(items):
    """Give each chapter that nbval runs one more cell, so that its claims need no second run."""
    last_cells = {item.parent: item for item in items if isinstance(item, IPyNbCell)}
    for notebook, last in last_cells.items():
        if notebook.path.resolve().parent == TESTS.parent / "book":
            source = HOLD_THE_PAGE.format(tests=str(TESTS), chapter=notebook.path.name[:2])
            cell = {"cell": nbformat.v4.new_code_cell(source), "cell_num": last.cell_num + 1}
            claims = IPyNbCell.from_parent(notebook, name="claims", options=defaultdict(bool), **cell)
            items.insert(items.index(last) + 1, claims)
