"""The README's opening, and the numbers of it and of the reproduction page that belong to no chapter."""

import re
import tomllib

import pytest
from sklearn import datasets

import rfe_utils as rfe

from . import verdicts
from .chapters.chapter_06 import one_model_wins
from .chapters.chapter_14 import hold_headline
from .page import Page
from .prose import about
from .search import TASKS, sizes
from .text import ROOT, summary_text

RESULTS_OF = {
    "`figure1`, `figureS1`": "figure1* task-cifar10",
    "`figure2`": "figure2-* task-*",
    "`figure3`": "figure3-*",
    "`figure4`": "figure4-* task-*",
    "`figureS2`": "task-cifar10",
    "`figureS3`": "figure1*",
    "`figureS4`": "figure2-mnist task-mnist",
    "`figureS5`": "task-*",
    "`figureS6`": "figure2-*",
    "`figureS7`": "figureS7-*",
    "`paper`": "figure* task-* forecast-mnist forecast-cifar10 growth-mnist growth-cifar10",
}


def minutes(patterns):
    files = [path for pattern in patterns.split() for path in ROOT.glob(f"book/results/{pattern}.nc")]
    return sum(job["cpu_seconds"] for file in files for job in rfe.load_result(file).attrs["jobs"]) / 60


def opening(page):
    def is_checked(chapter):
        (script,) = ROOT.glob(f"book/{chapter}_*.py")
        source = script.read_text(encoding="utf-8")
        return "*Proof" in source and "assert verify.agrees(" in source

    def answers(load, budget):
        plan = rfe.plan(*load(return_X_y=True), budget=budget)
        return plan.recommended_K in plan["K"].tolist() and plan["risk"].max() < plan.baseline

    shapes = dict(P=sizes(), N=sizes(), K=sizes(2, 128))
    page.concludes(
        "At fixed features one model wins, once the ridge is tuned", one_model_wins, task=TASKS, **shapes
    )
    hold_headline(page)
    page.concludes(
        "not one that is told what their router knows",
        verdicts.experts_need_an_uninformed_rival,
        **verdicts.REGIONS,
    )
    page.concludes(
        "Small trained networks can beat one wide one",
        lambda case: verdicts.trained_members_win(*case),
        case=verdicts.WINS,
    )
    page.concludes(
        "This executable book derives the other answers and checks them against simulation",
        is_checked,
        chapter=["06", "14", "15"],
    )
    page.concludes(
        "figures of the paper on two CPU cores",
        lambda files: 0 < minutes(files) / 2 < 30,
        files=list(RESULTS_OF.values()),
    )
    loaders = [datasets.load_diabetes, datasets.load_wine, datasets.load_iris]
    page.concludes("answers the question for your own data", answers, load=loaders, budget=[16, 512])


@pytest.fixture(scope="module")
def page():
    page = Page()
    opening(page)
    for name, patterns in RESULTS_OF.items():
        page.says(f"| {name} | # |", minutes(patterns))
    page.says("in about # minutes on two cores", about(minutes(RESULTS_OF["`paper`"]) / 2, 1))
    rows = (ROOT / "book/reference/reproduction.md").read_text(encoding="utf-8")
    page.says("all # figures of the paper", len(re.findall(r"(?m)^\| figure ", rows)))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    page.says("Python # or newer", float(project["requires-python"].removeprefix(">=")))
    return page


def test_claims_outside_the_chapters(page):
    faults = page.faults(summary_text(None))
    heading = "README.md or the reproduction page disagrees with tests/claims/test_summaries.py."
    assert not faults, "\n- ".join([heading, *faults])


def test_each_sentence_of_the_opening_has_a_claim_that_varies(page):
    question, *sentences = re.split(r"(?<=[.?]) ", summary_text(None).splitlines()[1])
    assert question.endswith("?") and sentences, "Open README.md with a question, and then its answer."
    unheld = [each for each in sentences if not any(words in each for words in page.conclusions)]
    assert not unheld, f"README.md opens with {unheld}. Give each a page.concludes in `opening`, above."
