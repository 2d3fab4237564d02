from datetime import UTC, datetime, timedelta

import pytest


@pytest.fixture
def happened(memory):
    """Stores a resolved incident that began so many days ago, and gives its id."""
    now = datetime.now(UTC)

    def add(title, days_ago=1, minutes=30, **fields):
        start = now - timedelta(days=days_ago)
        return memory.incidents.add(
            title, started_at=start, resolved_at=start + timedelta(minutes=minutes), **fields
        ).id

    return add


@pytest.fixture
def due():
    return lambda days_ago: datetime.now(UTC).date() - timedelta(days=days_ago)


@pytest.fixture
def groups(memory):
    def found(of=memory):
        repeats = of.review.report(days=3650, limit=500).repeats.items
        return sorted(sorted(each.id for each in failure.incidents) for failure in repeats)

    return found
