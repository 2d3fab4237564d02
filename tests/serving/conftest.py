import pytest


@pytest.fixture
def bearer(memory):
    """Headers with a new token of that role, named after it."""

    def headers(role, **options):
        return {"Authorization": f"Bearer {memory.access.create_token(f'{role}-holder', role, **options).token}"}

    return headers
