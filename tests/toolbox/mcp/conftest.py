import pytest

from tests.toolbox.mcp.setups import web_server


@pytest.fixture(scope="session")
def web():
    with web_server() as (url, _):
        yield url
