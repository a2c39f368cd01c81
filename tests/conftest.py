from collections import defaultdict
from copy import deepcopy
from pathlib import Path

import nbformat
from hypothesis import settings
from nbval.plugin import IPyNbCell

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

TESTS = Path(__file__).resolve().parent
# A file runs in one process, so a slow one that started last would leave the other core idle.
SLOW_FILES = {"test_lab.py", "test_site.py", "test_sweeps.py", "test_examples.py", "test_template.py"}
# It binds no name, which a chapter could then use without importing it.
WATCH_THE_FIGURES = """
__import__("sys").path.insert(0, {tests!r})
__import__("chapters.legends").legends.record()
"""
HOLD_THE_PAGE = """
from chapters.explorers import check_explorers
from claims.page import Chapter, check
check({chapter!r}, globals())
check_explorers({chapter!r}, globals())
"""
RUN_A_TEST = """
from chapters.test_chapter_{chapter} import {name}
{name}(Chapter(**globals()))
"""


class Claims(IPyNbCell):
    """One more cell for a chapter that nbval runs, so that its claims need no second run."""

    def runtest(self):
        super().runtest()
        if folder := self.config.getoption("--keep-outputs"):
            folder.mkdir(parents=True, exist_ok=True)
            nbformat.write(self.executed_chapter(), folder / self.path.name)

    def executed_chapter(self):
        notebook = deepcopy(self.parent.nb)
        cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
        runs = [item for item in self.session.items if item.parent is self.parent][1 : 1 + len(cells)]
        for count, (cell, run) in enumerate(zip(cells, runs, strict=True), 1):
            cell.update(execution_count=count, outputs=run.test_outputs)
        kernel = self.parent.kernel.kc.kernel_info(reply=True, timeout=self.output_timeout)
        notebook.metadata.language_info = kernel["content"]["language_info"]
        return notebook


def pytest_addoption(parser):
    parser.addoption(
        "--keep-outputs", type=Path, metavar="DIR", help="save each chapter there as nbval ran it"
    )


def one_more_cell(kind, last, name, source):
    cell = {"cell": nbformat.v4.new_code_cell(source), "cell_num": last.cell_num + 1}
    return kind.from_parent(last.parent, name=name, options=defaultdict(bool), **cell)


def pytest_collection_modifyitems(items):
    last_cells = {item.parent: item for item in items if isinstance(item, IPyNbCell)}
    for notebook, last in last_cells.items():
        if notebook.path.resolve().parent == TESTS.parent / "book":
            chapter = notebook.path.name.split("_")[0]
            source = HOLD_THE_PAGE.format(chapter=chapter)
            added = [one_more_cell(Claims, last, "claims", source)]
            # The tests that need the chapter's variables run in its kernel too.
            for test in [item for item in items if item.path.name == f"test_chapter_{chapter}.py"]:
                if "c" in test.fixturenames:
                    items.remove(test)
                    source = RUN_A_TEST.format(chapter=chapter, name=test.name)
                    added.append(one_more_cell(IPyNbCell, last, test.name, source))
            at = items.index(last) + 1
            items[at:at] = added
            first = next(at for at, item in enumerate(items) if item.parent is notebook)
            source = WATCH_THE_FIGURES.format(tests=str(TESTS))
            items.insert(first, one_more_cell(IPyNbCell, last, "watch the figures", source))
    for item in items:
        if isinstance(item, IPyNbCell):
            item.output_timeout = 120  # on a busy machine, output can trail a cell by more than nbval's 5 s
    items.sort(key=lambda item: item.path.name not in SLOW_FILES)
