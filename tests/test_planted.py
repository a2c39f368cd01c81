from pathlib import Path

import pytest
from audit.planted import ERRORS

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("error", ERRORS, ids=lambda error: error.name)
def test_error_can_still_be_planted(error):
    compile(error.planted(ROOT), error.name, "exec")
