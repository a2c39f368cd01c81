"""The page that `rfe plan --report` writes."""

import numpy as np
import pandas as pd
import pytest
from browsing import in_chromium, visit

from rfe_cli.commands import main


@in_chromium
@pytest.mark.parametrize("unit", [1e-7, 3e3])
def test_every_column_shows_on_a_laptop_and_a_narrower_window_says_that_it_scrolls(browser, tmp_path, unit):
    table = pd.DataFrame(np.random.default_rng(0).standard_normal((60, 3)) * unit, columns=list("uvy"))
    table.to_csv(file := tmp_path / "table.csv", index=False)
    assert main(["plan", str(file), "--target=y", "--budget=32", f"--report={tmp_path / 'plan.html'}"]) == 0
    with visit(browser, (tmp_path / "plan.html").as_uri()) as (page, faults):
        for width in range(1280, 300, -80):
            page.set_viewport_size({"width": width, "height": 800})
            is_cut = page.locator("table").evaluate("it => it.offsetWidth > it.parentElement.clientWidth")
            assert not is_cut or width < 1000 and page.locator(".narrow").is_visible()
        assert is_cut and faults == []
