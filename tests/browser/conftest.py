import pytest
from browsing import PROGRAMS, SITE, launch, require


@pytest.fixture(scope="module")
def site():
    require(SITE.exists(), "`make book` first")


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request, downloads):
    with launch(request.param, downloads_path=downloads) as browser:
        yield browser
