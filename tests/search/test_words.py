"""Words, codes and ids as people type them, and everything that is stored."""

import pytest


def precedents(memory, asked, **fields):
    return [match.incident.id for match in memory.search(asked, **fields).matches if match.is_precedent]


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("opensearch rejects writes", "OpenSearch"),
        ("OpenSearch rejects writes", "OPENSEARCH"),
        ("kubepodcrashlooping on the billing pods", "KubePodCrashLooping"),
        ("Łódź warehouse offline", "lodz warehouse"),
        ("Tromso relay offline", "Tromsø"),
        ("Packet loss towards 10.20.30.40", "10.20.30.40"),
        ("订单库出现死锁", "锁"),
        ("Zookeeper quorum lost", "zookeper quorum"),
        ("Kafka rebalance storm", "kafak rebalance"),
    ],
)
def test_another_spelling_finds_the_record(history, stored, asked):
    wanted = history.incidents.add(stored, status="resolved").id
    assert precedents(history, asked) == [wanted]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("9.3.1.0", "9.4.6.2"),
        ("C#", "C++"),
        ("ORA-00942", "ORA-04031"),
        ("SQLSTATE=40001", "SQLSTATE=53300"),
        ("errno=28", "errno=13"),
        ("exitCode=137", "exitCode=1"),
        ("error code: 1205", "error code: 1040"),
        ("0x80070005", "0x8007000E"),
        ("status=502", "status=429"),
    ],
)
def test_what_differs_in_a_code_or_a_version_stays_apart(history, one, other):
    ids = [history.incidents.add(f"Billing job fails with {each}", status="resolved").id for each in (one, other)]
    for each, own in zip((one, other), ids, strict=True):
        first, second = history.search(f"Billing job fails with {each}").matches[:2]
        assert (first.incident.id, first.count) == (own, 1)
        assert "identical error signature" not in second.reasons


def test_another_code_is_named_first_among_the_differences(history):
    history.incidents.add(
        "Billing job fails with ORA-04031", service="billing", severity="SEV1", started_at="2020-01-01"
    )
    match = history.search("Billing job fails with ORA-00942 on invoices", service="ledger", severity="SEV3").matches[0]
    assert (match.differences[0], len(match.differences)) == ("that one mentions ORA-04031, not ORA-00942", 3)


def test_ids_and_readings_still_fold(history):
    for number in (1, 2):
        history.incidents.add(
            f"Order ORD-5512{number} stuck on 10.0.0.{number} after {number}50 ms, attempt={number}", status="resolved"
        )
    assert history.search("order stuck").matches[0].count == 2


def test_a_whole_identifier_outweighs_its_loose_parts(history):
    whole = history.incidents.add(
        "Checkout fails", description="We had lowered DB_POOL_SIZE by mistake.", status="resolved"
    ).id
    history.incidents.add(
        "Refunds fail", description="The db grew in size. A pool of workers waited.", status="resolved"
    )
    assert history.search("DB_POOL_SIZE").matches[0].incident.id == whole


@pytest.mark.parametrize(
    "asked",
    [
        "INC-7",
        "inc-7",
        "PM2024-017",
        "is this like pm2024-017?",
        "https://jira.example/browse/PM2024-017",
        "https://wiki.example/x/Ab",
    ],
)
def test_an_id_or_a_link_finds_its_record(history, asked):
    history.incidents.add(
        "Printer jam", external_id="PM2024-017", links=["https://wiki.example/x/Ab"], status="resolved"
    )
    history.incidents.add("Printer jam", status="resolved")
    history.incidents.add("Review of INC-7 and PM2024-018", status="resolved")
    answer = history.search(asked)
    assert (answer.verdict, answer.matches[0].incident.id) == ("seen_before", "INC-7")
    assert "named by its id or link" in answer.matches[0].reasons


def test_a_link_that_many_records_have_names_none(history):
    for title in ("Printer jam", "Badge reader offline"):
        history.incidents.add(title, links=["https://grafana.example/d/home"], status="resolved")
    assert history.search("https://grafana.example/d/home").verdict == "no_precedent"


def test_a_quoted_phrase_must_occur(history):
    wanted = history.incidents.add(
        "Checkout fails", description="The log said: Pool is exhausted.", status="resolved"
    ).id
    history.incidents.add("Exhausted pool", description="The pool was not exhausted for long.", status="resolved")
    assert [match.incident.id for match in history.search('"pool is exhausted"').matches] == [wanted]
    answer = history.search('checkout "pool went dry"')
    assert (answer.verdict, answer.matches) == ("no_precedent", [])
    assert "quoted words" in answer.notices[-1]


def test_the_quotation_marks_of_a_pasted_error_demand_nothing(history):
    wanted = history.incidents.add('Migration fails: relation "orders" does not exist', status="resolved").id
    assert precedents(history, 'migration fails: relation "users" does not exist') == [wanted]


ERROR = "could not serialize access due to concurrent update"
FILLER = "We looked at the graphs and talked it over. " * 6_000
ROUTINE = [{"text": f"2026-03-02 10:00:00 INFO served page {'abc'[n % 3] * (n % 90)}"} for n in range(300)]


@pytest.mark.parametrize("opened", ["history", "hybrid"])
@pytest.mark.parametrize(
    "fields",
    [
        {"chat": [{"text": "anyone looking?"}, {"text": f"I see {ERROR}"}]},
        {"description": f"{FILLER}Then: {ERROR}."},
        {"logs": [*ROUTINE, {"text": f"2026-03-02 10:00:09 ERROR {ERROR}"}]},
    ],
    ids=["chat", "late in a long text", "late in the logs"],
)
def test_an_exact_error_is_found_wherever_it_is_stored(request, opened, fields):
    memory = request.getfixturevalue(opened)
    wanted = memory.incidents.add("Checkout trouble", **fields, status="resolved").id
    answer = memory.search(ERROR)
    assert (answer.verdict, answer.matches[0].incident.id) == ("seen_before", wanted)
    assert ERROR in answer.matches[0].passage
