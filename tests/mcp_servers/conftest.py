import pytest

from tests.mcp_servers.setups import web_server


@pytest.fixture(scope="session")
def web():
    with web_server() as (url, _):
        yield url
