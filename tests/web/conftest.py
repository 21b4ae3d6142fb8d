import pytest

from facetry_workers.api import build_api
from support.site import TOKEN
from support.web import Visitor


@pytest.fixture
def database_url():
    """Pages hold no SQL, so one database will do. The tests of sessions ask for both."""


@pytest.fixture
def api(runtime):
    return build_api(runtime)


@pytest.fixture
def admin(api):
    return Visitor(api, TOKEN)
