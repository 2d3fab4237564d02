import pytest
from fastapi.testclient import TestClient

from incident_memory.app import create_app
from tests.web.visitor import ALERT, Page


@pytest.fixture
def site(memory):
    with TestClient(create_app(memory), base_url="http://127.0.0.1") as started:
        yield started


@pytest.fixture
def visit(site):
    return lambda path, **query: Page(site, site.get(path, params=query or None))


@pytest.fixture
def history(memory):
    """INC-1, on which RB-1 worked, and an unrelated INC-2."""
    memory.incidents.add(
        ALERT,
        description="The gateway returned 502 upstream timeout for most charges.",
        service="payments-api",
        severity="SEV1",
        started_at="2026-03-02T14:05:00Z",
        resolved_at="2026-03-02T14:52:00Z",
        root_causes=["A batch job exhausted the connection pool."],
        fix="Ended the job's sessions.",
        timeline=[{"at": "2026-03-02T14:09:07.25Z", "kind": "detection", "text": "Paged.\nTwice."}],
        action_items=[{"text": "Give batch jobs their own pool", "owner": "Database", "due": "2026-03-16"}],
    )
    memory.incidents.add("Search index is stale", service="search-api", status="resolved")
    memory.runbooks.add("Free the connection pool", "End the idle sessions.")
    memory.runbooks.record_outcome("RB-1", "INC-1", "worked")
