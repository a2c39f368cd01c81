"""The files that describe the package agree with it."""

import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

import rfe_utils as rfe

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
MACHINES = [("linux", "x86_64"), ("darwin", "x86_64"), ("darwin", "arm64"), ("win32", "AMD64")]


@pytest.mark.parametrize("python", ["3.11", "3.13"])
@pytest.mark.parametrize(("system", "processor"), MACHINES)
def test_each_requirement_is_pinned_to_a_version_that_it_allows(system, processor, python):
    """`make` installs the pins without resolving them, so nothing else would notice a stale one."""
    # The extra `frozen` is only for two sweeps, and `make` never installs it.
    machine = {"sys_platform": system, "platform_machine": processor, "python_full_version": f"{python}.0"}

    def in_force(lines):
        return [each for each in map(Requirement, lines) if not each.marker or each.marker.evaluate(machine)]

    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = {pin.name: str(pin.specifier)[2:] for pin in in_force(x for x in lines if not x.startswith("#"))}
    extras = [each for name, each in PROJECT["optional-dependencies"].items() if name != "frozen"]
    wanted = in_force(sum(extras, PROJECT["dependencies"]))
    assert [str(each) for each in wanted if pins[each.name] not in each.specifier] == []


def test_the_citation_is_of_this_release_and_credits_the_paper_as_the_bibliography_does():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert (citation["version"], citation["license"]) == (rfe.__version__, PROJECT["license"])
    (paper,) = citation["references"]
    *first, last = (f"{author['given-names']} {author['family-names']}" for author in paper["authors"])
    bibliography = " ".join((ROOT / "book/reference/bibliography.md").read_text(encoding="utf-8").split())
    assert (
        f"{', '.join(first)} and {last} ({paper['year']}). {paper['title']}".lower() in bibliography.lower()
    )
