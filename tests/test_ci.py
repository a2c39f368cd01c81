""".ci/browsers, with stand-ins for the system's programs."""

import shutil
import subprocess
from pathlib import Path

import pytest

APT = """case "$*" in
  update*) ;;
  *--simulate*) [ "$SYSTEM" = Debian ] ;;
  *) [ "$SYSTEM" = Debian ] && for package; do :; done && ln -s "$PATH/id" "$PATH/$package" ;;
esac"""


@pytest.mark.parametrize(
    ("system", "present", "status", "said"),
    [
        ("Debian", [], 0, ""),
        ("Ubuntu", ["google-chrome"], 0, "Firefox will be skipped"),
        ("Ubuntu", [], 1, "Install Google Chrome"),
    ],
)
def test_only_packages_that_apt_has_are_installed(tmp_path, system, present, status, said):
    for name, script in {"apt-get": APT, "id": "echo 0", **dict.fromkeys(present, "")}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    for name in ("env", "ln"):
        (tmp_path / name).symlink_to(shutil.which(name))
    command = [shutil.which("bash"), Path(__file__).parents[1] / ".ci/browsers"]
    run = subprocess.run(command, env={"PATH": tmp_path, "SYSTEM": system}, capture_output=True, text=True)
    assert run.returncode == status and said in run.stdout + run.stderr
    assert (tmp_path / "firefox-esr").exists() == (system == "Debian")
