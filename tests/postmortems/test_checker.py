import pytest
from hypothesis import given
from hypothesis import strategies as st

from incident_memory.incidents.writer import unstored_incident
from incident_memory.model.base import utc_now
from incident_memory.model.incident import Responder
from incident_memory.model.postmortem import Audience
from incident_memory.postmortems.checks.checker import check
from incident_memory.postmortems.notes import read_notes
from incident_memory.postmortems.record import Record
from tests.postmortems.samples import NOTES, SOUND, postmortem

INCIDENT = unstored_incident(read_notes(NOTES.read_text("utf-8"), "notes.md"), now=utc_now(), severity_words={})


def found(markdown, audience=Audience.INTERNAL, **changed):
    record = Record(INCIDENT.model_copy(update=changed))
    return [(problem.section, problem.rule) for problem in check(markdown, record, audience)]


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    "sentence",
    lines("""
    It began at 11:31 pm and ended at 12:18 a.m.
    It began at 11:31PM on March 2nd, 2026, and ended on 3 March.
    The alert fired at 2026-03-02T23:38:00Z, that is 00:38 CET or 3:38 pm PST.
    It started around 23:30, and was over shortly after 00:15.
    Errors ran 23:31–00:18 UTC (47 minutes).
    The outage lasted forty-seven minutes.
    A 47-minute outage, detected after 7 min and mitigated 31 minutes later.
    It lasted about 45 minutes, under an hour, roughly 0.8 hours.
    The rollback took nine minutes, or 540 seconds.
    Time to detect: 7m. Time to resolve: 0h47m.
    About 1,200 customers, 1.2k in round figures and more than 1,000 for sure, were affected.
    1240 users were hit, 12.4% of all, or about 12 percent; 8,760 were not.
    In all 405 orders were lost or retried.
    Eighteen percent of requests failed, and 82% succeeded.
    The pool shrank 10x, by 45 connections, or 90%.
    The timeout is 30s, or 30,000 ms.
    It returned HTTP 503 and 504 errors, 502s, 5xx and a 429.
    See INC-4821, PR #977, pull request 31, SEV2, Sev 1, p99, v2.14.3, commit 9f3a77c and us-east-1.
    We run Postgres 15 on port 5432 at 10.0.3.17 and db-7:6432, 24/7, since 2019 (https://x.test/9?t=12:34).
    Two things went wrong, one of them twice. The 5 whys follow, and there are 2 action items.
    We will fix it. Will it recur? Will not matter. Goodwill and willpower help; the drain will end.
    PagerDuty paged the on-call engineer. Step 3 may fail.
    The probe failed to connect, the alert should have fired, and a segmentation fault followed.
    This is a blameless review: it was not human error and nobody's fault. Lazy loading and git blame helped.
    The system's fault tolerance held. The team should have a runbook.
    We should alert at 75% instead. Why 2: ſix mıllion.
    The postmortem review is scheduled for 2026-03-09.
    """),
)
def test_a_true_or_harmless_sentence_raises_nothing(sentence):
    assert found(postmortem(summary=sentence)) == []


FAULTS = {
    "unknown_time": """
        The alert fired at 23:41.
        The alert fired at 11:38 am.
        It began at 9pm.
        Errors ran 23:31-00:20.
        It began at 25:61.
        The alert fired at `2026-03-02T23:12:00Z`.
        It began on March 9.
        The alert fired at 23:41 CET.
        It began around 22:30.
    """,
    "unknown_number": """
        The outage lasted 52 minutes.
        The outage lasted 13 minutes.
        The outage lasted two hours.
        It was down for an hour and a half.
        Recovery took 1h 47m.
        From 23:31 to 00:18 (38 minutes) it was slow.
        Time to detect: 38 min.
        1,420 customers could not pay.
        About 1,500 customers could not pay.
        47 customers complained.
        50 customers complained.
        502 customers complained.
        Twelve hundred and fifty customers could not pay.
        Three customers complained.
        It cost $12,000.
        It cost 2.5M.
        23% of requests failed.
        Half of all requests failed.
        Millions of orders were lost.
        Latency rose to 900ms.
        Traffic was 7x normal.
        **4,100** orders were lost.
        影响了4100个用户
    """,
    "person_named": """
        Priya pushed the change.
        The change came from priya.
        Thanks to @priya.nair.
        It was Nair's change.
        PRIYA NAIR pushed it.
        Príya pushed it.
        Will restarted the pods.
        Will bumps limits.
        Then Will looked at the logs.
        Will's dashboard showed it.
        由李明确认恢复
        Ошибку нашла Мария.
        Это сообщили Марии.
    """,
    "blame": """
        The cause was human error.
        An engineer carelessly pushed the change.
        The on-call engineer failed to check the diff.
        The developer should have tested it.
        Someone forgot to run the tests.
        It was the reviewer's fault.
        The platform team is to blame.
        Nobody bothered to look.
        It was a mistake by a junior developer.
    """,
}


@pytest.mark.parametrize(("rule", "sentence"), [(rule, one) for rule, text in FAULTS.items() for one in lines(text)])
def test_a_fault_is_reported_in_its_section(rule, sentence):
    assert set(found(postmortem(impact=sentence))) == {("impact", rule)}


@pytest.mark.parametrize(
    ("name", "sentence", "is_named"),
    [
        ("Mark", "Mark the node as bad. Mark failed jobs as dead.", False),
        ("Mark", "Mark drained the node.", True),
        ("May Chen", "It may recur, as in May or last May.", False),
        ("May Chen", "We asked May to look.", True),
        ("Max", "Max retries were reached, and max_connections too.", False),
        ("Anna Long", "Long queries held locks for too long.", False),
        ("José García", "Jose Garcia restarted it.", True),
        ("Tom Jenkins", "Tom restarted it.", True),
        ("Li", "The limit and the list were fine.", False),
        ("राम", "राम ने बदलाव किया", True),
        ("राम", "रामायण", False),
        ("محمد", "قام محمد بالتغيير", True),
        ("김민수", "민수가 배포했다", True),
        ("dana@example.com", "Dana restarted it.", True),
        ("Support", "Support heard of it first.", False),
    ],
)
def test_a_name_is_told_from_a_word(name, sentence, is_named):
    problems = found(postmortem(summary=sentence), responders=[Responder(name=name)])
    assert problems == [("summary", "person_named")] * is_named


def test_the_timeline_may_name_people_but_not_blame_them():
    assert found(postmortem(timeline="- 23:31 Priya failed to test it")) == [("timeline", "blame")]


@pytest.mark.parametrize(
    ("items", "rules"),
    [
        ("- Alert at 75% for 5 minutes, from 03:00 (owner: sre, due 2026-04-02)", []),
        ("1. [ ] Add a canary. Owner: Platform team. Due: March 20, 2026", []),
        ("* Add a canary (platform, 2026-03-20)", []),
        ("- [platform] Add a canary by 20 March", []),
        ("- Add a canary\n  - Owner: platform\n  - Due: 20/03/2026", []),
        ("- Prevent:\n  - Add a canary (owner: platform, due 2026-03-20)", []),
        ("| # | Action | Owner | Due |\n|-|-|-|-|\n| 7 | Add a canary | platform | 2026-03-20 |", []),
        ("- [x] Restore the pool size", []),
        ("- Renew the key that expires by 2026-09-01 (owner: security, due 2026-03-20)", []),
        ("- Add a canary (due 2026-03-20)", ["action_owner"]),
        ("- Add a canary (owner: TBD, due 2026-03-20)", ["action_owner"]),
        ("- Add a canary (owner: , due 2026-03-20)", ["action_owner"]),
        ("| Action | Owner | Due |\n|-|-|-|\n| Add a canary | | 2026-03-20 |", ["action_owner"]),
        ("- Add a canary (owner: platform)", ["action_due"]),
        ("- Add a canary (owner: platform, due soon)", ["action_due"]),
        ("- Add a canary (owner: platform, due 2026-04-03)", ["action_due"]),
        ("- Add a canary (owner: platform, due 2026-03-01)", ["action_due"]),
        ("- Add a canary (owner: platform, due 2026-02-30)", ["action_due"]),
        ("- Add a canary", ["action_owner", "action_due"]),
        ("- Add a canary (owner: Will, due 2026-03-20)", ["person_named"]),
        ("- Be more careful with config pushes (owner: sre, due 2026-03-20)", ["vague_action"]),
        ("- Improve monitoring (owner: sre, due 2026-03-20)", ["vague_action"]),
        ("- Make sure this doesn't happen again (owner: sre, due 2026-03-20)", ["vague_action"]),
        ("- Refund the 4,100 customers (owner: billing, due 2026-03-20)", ["unknown_number"]),
    ],
)
def test_action_items_need_an_owner_a_near_date_and_substance(items, rules):
    assert found(postmortem(action_items=items)) == [("action_items", rule) for rule in rules]


@pytest.mark.parametrize("text", ["", "TBD", "<!-- fill in -->", "> **Question for the editor:** Why?", "### Why\n- "])
def test_a_section_that_says_nothing_is_empty(text):
    assert found(postmortem(root_cause=text)) == [("root_cause", "empty_section")]


def test_only_a_minor_incident_may_use_the_short_form():
    short = postmortem(impact=None, timeline=None, root_cause=None)
    assert found(short) == [(section, "missing_section") for section in ("impact", "timeline", "root_cause")]
    assert found(short, severity="SEV3") == []


@pytest.mark.parametrize("heading", ["### 2. {}", "{}\n---", "**{}**", "{}:", "- **{}**:", "# 🔥 {} (draft)"])
def test_sections_are_found_under_any_kind_of_heading(heading):
    sections = SOUND | {"Impact": "9,999 orders were lost."}
    markdown = "Checkout\n\n" + "".join(f"{heading.format(name)}\n\n{text}\n\n" for name, text in sections.items())
    assert found(markdown) == [("impact", "unknown_number")]


def test_a_zone_declared_once_holds_for_the_whole_document():
    assert found(postmortem(timeline="All times are UTC+2.\n\n- 01:31 The change was pushed")) == []


@pytest.mark.parametrize("space", ["\xa0", "\u202f"])
def test_a_no_break_space_may_group_a_numbers_digits(space):
    assert found(postmortem(impact=f"1{space}240 customers could not pay.")) == []


def test_a_draft_pasted_with_no_break_spaces_keeps_its_headings_and_items():
    markdown = postmortem(action_items="- Add a canary (owner: sre)\n- Lint quotas (owner: sre, due 2026-03-20)")
    assert found(markdown.replace("# ", "#\xa0").replace("- ", "-\xa0")) == [("action_items", "action_due")]


def test_a_problem_gives_its_line():
    markdown = postmortem(impact="Orders were lost.\nThere were 777 of them.")
    (problem,) = check(markdown, Record(INCIDENT))
    assert "777" in markdown.split("\n")[problem.line - 1]


def test_a_precedents_figures_hold_only_beside_its_id():
    earlier = INCIDENT.model_copy(update={"id": "INC-7", "impact": "6,100 orders were lost."})
    record = Record(INCIDENT, precedents=[earlier])
    problems = check(postmortem(summary="INC-7 lost 6,100 orders.", impact="6,100 orders were lost."), record)
    assert [problem.section for problem in problems] == ["impact"]


@pytest.mark.parametrize("name", ["checkout-api", "db-7", "INC-12", "POOL_SIZE", "10.0.3.17", "the platform team"])
def test_customers_are_told_no_internal_names(name):
    markdown = postmortem(
        summary=f"Checkout was read-only because of {name}.", timeline=None, action_items="- Test it all in CI"
    )
    assert found(markdown, Audience.CUSTOMER) == [("summary", "internal_name")]


PIECES = (
    "# Impact;## Action items;\n;\n\n;- ;  - ;|;-;:;1;23;0;.;,;%;m;h; ;May;Will;İ;ſ;٣;(owner: ;due ;);one in ;<;```"
)


@given(st.lists(st.sampled_from(PIECES.split(";")), max_size=40).map("".join))
def test_no_text_crashes_the_checker(markdown):
    assert ("summary", "missing_section") in found(markdown)
