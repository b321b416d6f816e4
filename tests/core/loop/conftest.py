import threading

import pytest

from thinkchain_tui.core.loop import retries


@pytest.fixture(autouse=True)
def brief_backoff(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)


@pytest.fixture
def project(project):
    """With `think` switched on, as the cheapest tool for a scripted reply to call."""
    project.write(project.paths.settings, "[tools]\nthink = true\n")
    return project


@pytest.fixture
def gate():
    """Holds a scripted reply where it stands."""
    gate = threading.Event()
    yield gate
    gate.set()
