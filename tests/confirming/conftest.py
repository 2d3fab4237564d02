import pytest

from tests.web.conftest import site, visit  # noqa: F401

CAUSE = "The outage was caused by an expired certificate on the gateway."
FIX = "We rolled back the deploy, which restored the service."
OTHER = "The renewal job ran on a retired host."


@pytest.fixture
def imported(memory, tmp_path):
    """Imports an invented postmortem with no sections, so that its cause and fix are inferred."""

    def add(title="Gateway down", front=""):
        path = tmp_path / f"{title}.md"
        path.write_text(f"{front}# {title}\n\nDate: 2026-03-02\n\n{CAUSE} {OTHER}\n\n{FIX}\n")
        memory.imports.paths(path)
        return path

    return add
