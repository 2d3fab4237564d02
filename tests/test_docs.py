import re
import shlex
import shutil
from pathlib import Path

import pytest

from docs.write_reference import PAGES
from incident_memory.bundled import SEED_DATA

ROOT = Path(__file__).parent.parent
DOCUMENTS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)


@pytest.mark.parametrize("page", PAGES)
def test_the_generated_pages_are_current(page):
    assert (ROOT / "docs" / page).read_text("utf-8") == PAGES[page]() + "\n", "run `make docs`"


def test_the_readmes_commands_run(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("uvicorn.Server.run", lambda self, sockets: sockets[0].close())
    shutil.copytree(SEED_DATA / "runbooks", "runbooks")
    Path("postmortems").mkdir()
    Path("postmortems/disk.md").write_text("# Disk full on ledger-db\n\nDate: 2026-03-02\n\n## Root cause\n\nNo alert.")
    Path("incidents.csv").write_text("title,started\nLogin slow,2026-03-03 10:00\n")
    lines = [shlex.split(line, comments=True) for block in blocks("README.md", "sh") for line in block.splitlines()]
    ours = [words[1:] for words in lines if words[:1] == ["incident-memory"]]
    printed = [run(*words, *["--port", "0"] * (words[0] == "serve")).stdout for words in ours]
    assert len(ours) >= 6
    assert "SEEN BEFORE" in "".join(printed)
    targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.M)
    assert {"demo", "test"} <= {words[1] for words in lines if words[:1] == ["make"]} <= set(targets)


def test_the_demo_prints_what_the_readme_shows(run):
    shown = " ".join(run("demo", "--no-serve").stdout.split())
    quoted = re.findall(r"^(?:INC|RB)-\d+ .*", blocks("README.md", "text")[0], re.M)
    assert quoted
    assert all(" ".join(line.split()) in shown for line in quoted)
    assert "## Action items" in shown


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks("docs/python.md", "python")[0], {})
    assert capsys.readouterr().out.startswith("seen_before")


@pytest.mark.parametrize("page", DOCUMENTS, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!\w+:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
