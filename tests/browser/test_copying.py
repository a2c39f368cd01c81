"""What the Copy buttons put on the clipboard."""

import re
import subprocess
import sys
from functools import cache
from tempfile import TemporaryDirectory

import nbformat
import pytest
from browsing import ROOT, SITE, chosen, visit

pytestmark = pytest.mark.usefixtures("site")

# One process, since imports are most of an example's time. Each has its own names and folder.
RUN_EACH = """import os, sys, tempfile
for example in sys.argv[1:]:
    os.chdir(tempfile.mkdtemp(dir=os.path.dirname(os.getcwd())))
    print(example)
    exec(example, {"__name__": "__main__"})"""
ADD_BOX = """() => document.body.append(Object.assign(
    document.createElement('textarea'), {id: 'pasted', style: 'position: fixed; top: 0; z-index: 9999'}))"""
# Much faster than a paste: the text that each button has selected when it asks the browser to copy.
SELECTED = """() => {
    const texts = [];
    document.execCommand = () => texts.push(document.querySelector('body > textarea').value);
    document.querySelector('.bd-container').hidden = true; // or each click lays the page out again
    document.querySelectorAll('button.copybtn').forEach(button => button.click());
    return texts;
}"""


@cache
def run_alone(examples):
    with TemporaryDirectory() as parent, TemporaryDirectory(dir=parent) as folder:
        command = [sys.executable, "-c", RUN_EACH, *examples]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def code_of(name):
    """The code in a page's source, with only the commands of a console session."""
    if (ROOT / f"{name}.ipynb").exists():
        cells = nbformat.read(SITE / "_sources" / f"{name}.ipynb", 4).cells
        shown = [
            cell for cell in cells if not {"remove-cell", "remove-input"} & {*cell.metadata.get("tags", [])}
        ]
        text = "\n".join(
            f"```python\n{cell.source}\n```" if cell.cell_type == "code" else cell.source
            for cell in shown[1:]
        )
    else:
        text = (SITE / "_sources" / f"{name}.md").read_text(encoding="utf-8")
    return [
        "\n".join(re.findall(r"^\$ (.*)", code, re.M)) if language == "console" else code.rstrip()
        for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M)
        if language != "text"
    ]


def test_each_example_of_the_api_runs_as_pasted_with_nothing_before_it(browser):
    with visit(browser, "book/reference/api") as (page, _):
        page.evaluate(ADD_BOX)
        box, pasted = page.locator("#pasted"), []
        for button in page.locator("button.copybtn").all():
            button.click()
            box.clear()
            page.keyboard.press("ControlOrMeta+v")
            pasted.append(box.input_value())
        shown = page.locator("article pre").all_text_contents()
    for text, block in zip(pasted, shown, strict=True):
        typed = re.findall(r"^(?:>>>|\.\.\.) ?(.*)", block, re.M) or block.splitlines()
        assert text.splitlines() == typed
    assert sum(">>>" in block for block in shown) > 10
    run = run_alone(tuple(pasted))
    assert run.returncode == 0, run.stdout[-500:] + run.stderr


# These hold every kind of block. RFE_CHAPTERS=all opens every chapter.
@pytest.mark.parametrize(
    "name", [*(f"book/{name}" for name in chosen("10")), "book/reference/sweeps", "book/reference/data"]
)
def test_the_buttons_of_a_page_copy_its_code_and_nothing_else(browser, name):
    with visit(browser, name) as (page, _):
        assert page.evaluate(SELECTED) == code_of(name)
