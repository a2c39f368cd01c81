import pytest
from browsing import PROGRAMS, SITE, launch, require


@pytest.fixture(scope="module")
def site():
    require(SITE.exists(), "`make book` first")


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    with launch(request.param) as browser:
        yield browser


@pytest.fixture
def chromium(browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("Playwright can do this in Chromium alone")
    return browser
