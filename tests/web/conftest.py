"""A real `crowdgauge serve`, which the route tests and the browser tests share."""

import pytest
from web.serving import Client, serving


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as (_, address):
        yield address


@pytest.fixture
def client(address):
    return Client(address)
