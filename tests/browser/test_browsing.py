"""The helpers that find a browser and wait on it."""

import browsing
import pytest
from browsing import find, finish, in_chromium, wait_until
from playwright.sync_api import Error


@pytest.mark.parametrize(
    ("name", "program"),
    [
        ("chromium", "Google Chrome.app/Contents/MacOS/Google Chrome"),
        ("firefox", "Firefox.app/Contents/MacOS/firefox"),
    ],
)
def test_a_browser_is_found_where_macos_keeps_it(name, program, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(browsing, "APPLICATIONS", [tmp_path])
    assert find(name) is None
    (tmp_path / program).parent.mkdir(parents=True)
    (tmp_path / program).touch(mode=0o755)
    assert find(name) == str(tmp_path / program)


@in_chromium
def test_a_wait_that_times_out_says_what_for(browser):
    with browser.new_page() as page:
        with pytest.raises(TimeoutError, match="until b holds and c exists$"):
            wait_until(page, {"a holds": "true", "b holds": "false", "c exists": "c.d"}, patience=200)
        with pytest.raises(Error, match="timed out waiting for the end"):
            finish(page, "the end", "() => new Promise(() => {})", patience=200)
