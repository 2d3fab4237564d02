from contextlib import closing

import pytest

from incident_memory.model.search import Mode
from incident_memory.search.engine import Recall
from incident_memory.search.ranking.question import Hit
from incident_memory.search.ranking.ranker import TUNED_STATE, Cutoffs, shipped_rankers
from incident_memory.store.bookkeeping import save_state
from incident_memory.store.database import Database

PAGE = "DiskFull on ledger-{n}: volume at 9{n}% since 2026-03-0{n}T10:00:00Z"


def test_a_repeat_is_seen_before_and_says_why(history):
    wanted = history.incidents.add(
        "Ledger writes fail",
        description="Backups ran as usual. Postgres reports no space left on device for the WAL volume. Nothing else.",
        status="resolved",
    )
    answer = history.search("postgres: no space left on device, WAL volume")
    match = answer.matches[0]
    assert (answer.verdict, match.incident.id, match.is_precedent) == ("seen_before", wanted.id, True)
    assert {"postgres", "WAL", "device"} <= set(match.matched_terms)
    assert match.passage.startswith("Postgres reports no space")
    assert not answer.matches[1].is_precedent


def test_something_new_has_no_precedent_but_still_gets_the_nearest(history):
    answer = history.search("Badge readers reject contractors after the gateway firmware rollout")
    assert answer.verdict == "no_precedent"
    assert [match.is_precedent for match in answer.matches] == [False] * 3


@pytest.mark.parametrize("profile", ["default", "classic"])
def test_metadata_alone_makes_no_precedent(history, profile):
    history.incidents.resolve(
        history.incidents.add("Refunds doubled", service="payments", severity="SEV1", status="resolved").id
    )
    answer = history.search("Kernel panic during boot", service="payments", severity="SEV1", profile=profile)
    assert answer.verdict == "no_precedent"


def test_context_breaks_a_tie_between_look_alikes(history):
    ours, _ = (
        history.incidents.add("Connection pool exhausted", service=name, status="resolved").id
        for name in ("billing", "search")
    )
    first, second = history.search("connection pool exhausted", service="billing").matches[:2]
    assert first.incident.id == ours
    assert "different service (search)" in second.differences


def test_identical_pages_fold_and_leave_room_for_the_postmortem(history):
    for n in range(1, 8):
        history.incidents.add(PAGE.format(n=n), service="ledger", status="resolved")
    cause = history.incidents.add(
        "DiskFull on the ledger volume", root_causes=["WAL archiving had stalled."], status="resolved"
    )
    matches = history.search(PAGE.format(n=9), limit=2).matches
    assert {(match.count, match.incident.id == cause.id) for match in matches} == {(7, False), (1, True)}


def test_a_failure_that_recurs_in_many_wordings_is_still_seen_before(history):
    for n in range(80):
        history.incidents.add(
            "Redis evictions spike on the cart cache",
            description=f"Reported by shop{chr(97 + n % 26)}x{n}.",
            status="resolved",
        )
    assert history.search("redis evictions spike, cart cache").verdict == "seen_before"


def test_look_alikes_with_different_causes_are_called_out(history):
    for cause in ("A migration locked the orders table.", "The NAT gateway ran out of ports."):
        history.incidents.add("Checkout 502 upstream timeout", root_causes=[cause], status="resolved")
    assert "different causes" in history.search("checkout 502 upstream timeout").warnings[0]


def test_before_hides_what_started_at_or_after_it(history):
    asked = "TLS certificate expired"
    assert history.search(asked, before="2026-01-05T10:00:00Z").matches == []
    assert history.search(asked, before="2026-01-05T10:00:01Z").matches[0].fingerprint.recency == 1


@pytest.mark.parametrize(
    ("title", "asked"),
    [
        ("データベース接続がタイムアウトしました", "接続タイムアウト"),
        ("支付服务数据库连接池耗尽", "数据库连接池耗尽"),
        ("Переполнение диска на сервере", "переполнение диска"),
        ("Zahlungsdienst überlastet", "zahlungsdienst uberlastet"),
        ("KubePodCrashLooping", "pod crash looping"),
        ("DB_POOL_SIZE too small", "pool size"),
    ],
)
def test_other_scripts_and_identifiers_are_searchable(history, title, asked):
    wanted = history.incidents.add(title, status="resolved").id
    best = history.search(asked).matches[0]
    assert (best.incident.id, best.is_precedent) == (wanted, True)


def test_a_mark_holds_for_the_same_alert_with_other_ids(history):
    history.searches.mark("INC-4", True, text="Resolver woes at 10:00 on 10.0.0.1")
    answer = history.search("Resolver woes at 11:30 on 10.0.0.9")
    assert (answer.verdict, answer.matches[0].incident.id) == ("seen_before", "INC-4")
    assert "a responder marked it the same" in answer.matches[0].reasons


def test_only_a_mark_is_certain(history):
    asked = "TLS certificate expired on the public gateway"
    assert 0.9 < history.search(asked).confidence < 1
    history.searches.mark("INC-1", True, text=asked)
    assert history.search(asked).confidence == 1


def test_differences_name_telling_words_only(history):
    match = history.search("Suddenly the TLS certificate expired on the kafka gateway, three minutes ago").matches[0]
    differences = " ".join(match.differences).casefold()
    assert "kafka" in differences
    assert not {"suddenly", "minutes"} & set(differences.replace(",", " ").split())


def test_a_mitigation_is_not_passed_off_as_the_fix(history):
    tried = {"at": "2026-03-02T14:40:00Z", "kind": "mitigation", "text": "Doubled the replicas."}
    history.incidents.add("Thumbnail workers starved", timeline=[tried], status="resolved")
    found = history.search("thumbnail workers starved").matches[0].incident
    assert found.fix == "Last mitigation: Doubled the replicas."


@pytest.mark.parametrize(
    ("stored", "asked", "marked"),
    [
        ("Retries piled up in `billing-worker`.", "worker retry", ["Retries", "worker"]),
        ("KubePodCrashLooping fired.", "KubePodCrashLooping", ["KubePodCrashLooping"]),
        ("Der Dienst war überlastet.", "uberlastet", ["überlastet"]),
        ("支付服务数据库连接池耗尽", "连接池", ["连接池"]),
    ],
)
def test_a_match_says_where_its_passage_matched(history, stored, asked, marked):
    history.incidents.add("Outage", description=stored, status="resolved")
    match = history.search(asked).matches[0]
    assert [match.passage[start:end] for start, end in match.passage_spans] == marked


def test_a_precedent_with_a_cause_and_a_fix_outranks_an_equally_close_one_with_neither(history):
    when = {"started_at": "2026-02-01T10:00Z"}
    useful = history.incidents.add("Thumbnail workers starved", root_causes=["A lock."], fix="Freed it.", **when).id
    history.incidents.add("Thumbnail workers starved", description="A lock. Freed it, or so we think.", **when)
    assert history.search("thumbnail workers starved").matches[0].incident.id == useful


def test_a_shared_component_is_not_a_shared_symptom(history):
    history.incidents.add(
        "Prometheus down", description="Prometheus ran out of memory, and Prometheus was killed.", status="resolved"
    )
    assert history.search("Prometheus killed, out of memory").verdict == "seen_before"
    other = "PrometheusDuplicateTimestamps: Prometheus is dropping samples with duplicate timestamps."
    assert history.search(other).verdict == "no_precedent"


def test_a_follow_up_is_found_but_is_not_what_went_wrong(history):
    promise = "Alert when kafka consumer lag rises"
    told = {"description": f"The printer jammed.\n\n- {promise}", "action_items": [{"text": promise}]}
    history.incidents.add("Printer jam", **told)
    match = history.search("kafka consumer lag rises").matches[0]
    assert (match.incident.title, match.fingerprint.coverage, match.fingerprint.passage_coverage) == (
        "Printer jam",
        1,
        0,
    )
    assert "very similar wording" not in match.reasons


def test_weights_that_were_tuned_for_other_signals_are_not_used(history):
    ranker = {"evidence": {"coverage": 1}, "context": {"recency": 0}, "calibration": {"record_length": -9}}
    with closing(Database(history.settings.db)) as database, database.write() as session:
        save_state(session, TUNED_STATE, {"lexical": ranker | {"cutoffs": {"seen_before": 0.5, "possibly": 0.2}}})
    assert history.search("TLS certificate expired").verdict == "seen_before"


def test_another_symptom_on_the_same_host_is_at_most_possibly(memory):
    memory.incidents.add("Billing export worker on ledger primary is slow", status="resolved")
    answer = memory.search("billing export worker on ledger primary: cpu")
    assert (answer.verdict, answer.matches[0].differences[0]) == ("possibly", 'does not mention "cpu"')


def test_another_symptom_does_not_deny_a_match_with_much_evidence(memory):
    memory.incidents.add("Billing export worker on ledger primary is slow", status="resolved")
    shipped = shipped_rankers()["lexical"]
    as_in_a_crowd = shipped.model_copy(
        update={"calibration": shipped.calibration | {"intercept": -20}, "undeniable": 0.4}
    )
    with closing(Database(memory.settings.db)) as database, database.write() as session:
        save_state(session, TUNED_STATE, {"lexical": as_in_a_crowd.model_dump()})
    assert memory.search("billing export worker on ledger primary: cpu").verdict == "possibly"


def test_a_mark_on_a_long_log_holds_for_another_stretch_with_the_same_error(history):
    def log(routine):
        return "\n".join([*[f"2026-03-02 10:00:00 INFO {routine}"] * 400, "2026-03-02 10:00:01 ERROR resolver woes"])

    history.searches.mark("INC-4", True, text=log("served a page"))
    assert history.search(log("sent a heartbeat")).confidence == 1


@pytest.mark.parametrize(
    ("category", "was"), [("false_alarm", "a false alarm"), ("maintenance", "planned maintenance")]
)
def test_what_was_no_failure_is_mentioned_and_is_no_precedent(history, category, was):
    past = history.incidents.add(PAGE.format(n=1), status="resolved", category=category)
    answer = history.search(PAGE.format(n=2))
    assert (answer.verdict, answer.lead, answer.recurrence) == ("no_precedent", None, None)
    assert (answer.matches[0].incident.id, answer.matches[0].is_precedent) == (past.id, False)
    assert answer.warnings == [f"{past.id} looked like this, and was {was}."]


def test_a_false_alarm_does_not_hide_the_same_page_that_was_real(history):
    real = history.incidents.add(PAGE.format(n=1), status="resolved", started_at="2026-03-01T10:00:00Z")
    history.incidents.add(PAGE.format(n=2), status="resolved", started_at="2026-03-02T10:00:00Z")
    assert history.search(PAGE.format(n=3)).lead.incident_id != real.id
    history.incidents.edit(history.search(PAGE.format(n=3)).lead.incident_id, category="false_alarm")
    assert history.search(PAGE.format(n=3)).lead.incident_id == real.id


def test_past_the_first_three_a_hit_that_barely_reaches_possibly_is_no_precedent():
    confidences = [0.12, 0.05, 0.11, 0.12, 0.3]
    hits = [Hit(f"INC-{at}", 1 / at, 0.5, each, explain=None) for at, each in enumerate(confidences, 1)]
    recall = Recall(hits, Cutoffs(seen_before=0.5, possibly=0.1), Mode.LEXICAL, False, [], 1)
    assert [hit.id for hit in recall.precedents] == ["INC-1", "INC-3", "INC-5"]
