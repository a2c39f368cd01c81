"""JupyterLab's settings for `make lab`."""

from pathlib import Path
from typing import Any


def drop_language_info(model: dict[str, Any], **_: Any) -> None:
    """A kernel stamps its Python version on a notebook, so autosave would change a chapter that was only read."""
    if model["type"] == "notebook":
        model["content"]["metadata"].pop("language_info", None)


here = Path(__file__).resolve().parent
config = get_config()  # noqa: F821  # Jupyter supplies it
config.ServerApp.root_dir = str(here.parents[1])
config.ContentsManager.pre_save_hook = drop_language_info
config.LabApp.app_settings_dir = str(here)  # overrides.json shows the manual's pages typeset
