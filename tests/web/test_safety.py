import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from incident_memory.model.postmortem import Problem
from incident_memory.web import imports, incidents, live, postmortems, review, runbooks, search, sign_in
from incident_memory.web.documents import annotated, free_text, prose
from tests.web.visitor import ALERT

NASTY = """</textarea>"'><x-bad onclick=go()> [a](javascript:go()) ![b](http://far.example/b.png) {{ 7*7 }}"""
PAGES = ["/", "/incidents", "/runbooks", "/runbooks/RB-1", "/review?days=36500", "/import", f"/?q={ALERT}"]
PAGES += [f"/incidents/INC-1{more}" for more in ("", "/postmortem")]


@pytest.fixture
def sign_in_as(memory, visit):
    def signed_in(role, path="/", **options):
        return visit(path).press("Sign in", {"token": token(role, **options)})

    def token(role, **options):
        return memory.access.create_token("ana", role, **options).token

    memory.access.create_token("owner", "admin")
    return signed_in


def test_peoples_text_stays_text_on_every_page(memory, visit):
    texts = dict.fromkeys(("service", "severity", "error_signature", "impact", "fix", "source", "external_id"), NASTY)
    lists = {name: [NASTY] for name in ("root_causes", "links", "labels")} | {"responders": [{"name": NASTY}]}
    lists |= {name: [{"text": NASTY}] for name in ("timeline", "action_items", "chat", "logs")}
    for day in (1, 2):
        told = {"description": f"# Doc\n\n{NASTY}", "started_at": f"2026-01-0{day}"}
        memory.incidents.add(f"{ALERT} {NASTY}", **texts, **lists, **told)
    memory.runbooks.add(NASTY, NASTY, service=NASTY, source="javascript:go()")
    memory.runbooks.record_outcome("RB-1", "INC-1", "worked", note=NASTY, actor=NASTY)
    memory.postmortems.draft("INC-1", actor=NASTY)
    memory.triage.run("INC-2", offline=True)
    forms = [f"/incidents/INC-1/{more}" for more in ("edit", "delete", "postmortem/edit")]
    pages = [visit(path) for path in [*PAGES, *forms, "/incidents/INC-2"]]
    for page in [*pages, visit("/", q=NASTY), visit("/incidents", title=NASTY, severity=NASTY)]:
        assert page.status == 200
        assert not page.soup.select("x-bad, [onclick], [style], style, main script, main img, [href^=javascript]")
        assert "default-src 'none'" in page.response.headers["content-security-policy"]


@pytest.mark.parametrize("value", ["", "\0", "9" * 30, "²" * 1100], ids=len)
def test_no_value_in_any_field_of_any_page_is_a_server_error(history, memory, site, value):
    memory.postmortems.draft("INC-1")
    names = "q service severity incident on outcome same key title started_at event override expected_state text at"
    names += " kind due done runbook note used_at into audience version markdown feedback page days limit number ticked"
    names += " since status label body incident_id token next payload.note was.title timeline.text different"
    for subject in (search, live, postmortems, runbooks, review, imports, sign_in, incidents):
        for route in subject.router.routes:
            path = re.sub(r"{\w+}", "1", route.path.replace("{id}", "RB-1" if subject is runbooks else "INC-1"))
            fields = dict.fromkeys(names.split(), value)
            asked = {"params": dict.fromkeys(fields, value[:40])} if "GET" in route.methods else {"data": fields}
            assert site.request(*route.methods, path, **asked).status_code < 500, path


def test_a_failure_is_a_page_for_people_and_json_for_programs(visit, site):
    page = visit("/incidents/INC-9")
    assert (page.status, page.text("h1")) == (404, "Not found")
    assert "INC-9" in site.get("/api/v1/incidents/INC-9").json()["detail"]
    assert "/incidents" not in site.get("/openapi.json").json()["paths"]
    assert site.get("/static/..%2Fsite.py").status_code == 404


def test_a_shared_link_survives_the_sign_in_and_the_name_lands_in_the_outcome(history, sign_in_as, memory):
    sign_in_as("write", f"/?q={ALERT}").press("Worked")
    assert memory.runbooks.get("RB-1").outcomes[-1].actor == "ana"


def test_a_wrong_token_is_refused_and_not_sent_back(sign_in_as, visit):
    page = visit("/review").press("Sign in", {"token": "im_wrong"})
    assert (page.status, page.value("next"), "im_wrong" in page.response.text) == (401, "/review", False)


def test_signing_out_ends_the_sign_in_on_the_server(sign_in_as, site, visit):
    page, cookies = sign_in_as("read"), dict(site.cookies)
    page.press("Sign out")
    site.cookies.update(cookies)
    assert visit("/").status == 401


@pytest.mark.parametrize("target", ["//far.example", "https://far.example", "/\\far.example", "/\t/far.example", ""])
def test_the_sign_in_returns_only_to_this_site(memory, site, target):
    sent = {"token": memory.access.create_token("ana", "read").token, "next": target}
    assert site.post("/sign-in", data=sent, follow_redirects=False).headers["location"] == "/"


def test_a_reader_is_offered_nothing_that_writes(history, memory, sign_in_as, visit):
    memory.postmortems.draft("INC-1")
    sign_in_as("read")
    assert {button for path in PAGES for button in visit(path).buttons()} == {"Search", "Filter", "Show"}
    assert visit("/incidents/INC-1/edit").status == 403


def test_an_agent_is_offered_no_override(memory, sign_in_as):
    memory.incidents.add("Disk full")
    assert sign_in_as("write", "/incidents/INC-1", is_agent=True).buttons(".steps") == ["Triage", "False alarm"]


def test_a_stack_trace_is_not_read_as_markdown():
    assert "in __init__\n    *args*" in free_text("File a.py, in __init__\n    *args*")


def test_a_documents_tables_and_contents_work_under_the_policy():
    html = prose("[Go](#a-b)\n\n## A b\n\n|x|\n|-:|\n|1|")
    assert ('href="#text-a-b"' in html, '<h3 id="text-a-b">' in html, "style" in html) == (True, True, False)


def test_highlighting_marks_other_endings_and_never_cuts_markup(memory, site):
    memory.incidents.add("Amp pods time out", description="Pods <amp> & timeouts, retries", status="resolved")
    page = site.get("/", params={"q": "pod amp timeout retry"}).text
    assert "<mark>Pods</mark> &lt;<mark>amp</mark>&gt; &amp; <mark>timeouts</mark>, <mark>retries</mark>" in page


@given(st.lists(st.sampled_from(["# a", "> ## b", "```", "c", "===", "", "- # d", "<h1>", "|e|", "|-|", "[f](#a)"])))
def test_a_draft_cut_into_parts_loses_no_text_and_no_problem(lines):
    problems = [Problem(section="summary", rule="blame", message="m", line=n or None) for n in range(len(lines) + 1)]
    parts = annotated("\n".join(lines), problems)
    assert "".join(part.html for part in parts) == prose("\n".join(lines), 2)
    assert [problem for part in parts for problem in part.problems] == problems
