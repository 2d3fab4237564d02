import pytest

from incident_memory import IncidentMemory
from incident_memory.model.service import service_key
from tests.alerts.senders import alert, notice, push
from tests.web.visitor import Page

SPELLINGS = ["payments-api", "Payments_API", "payments api", "PaymentsAPI"]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_a_service_gives_one_result(client, run, happened, spelling):
    for days, stored in enumerate(SPELLINGS, 1):
        happened("Card authorisations time out at the processor", days, service=stored)
    happened("Card authorisations time out at the processor", service="payments-api-v2")

    listed = client.get("/incidents", params={"service": spelling}).json()
    review = client.get("/review", params={"service": spelling}).json()
    answer = run.json("search", "Card authorisations time out at the processor", "--service", spelling)
    classic = run.json("search", "Card authorisations", "--service", spelling, "--profile", "classic", "--limit", 5)

    assert listed["total"] == review["times"]["incidents"] == review["repeats"]["items"][0]["count"] == 4
    assert answer["recurrence"]["count"] == 5
    assert answer["matches"][0]["fingerprint"]["service_match"] == 1
    assert sum(match["fingerprint"]["service_match"] for match in classic["matches"]) == 4
    assert len(review["services"]) == 2


def test_overlapping_alerts_are_one_incident_however_their_service_is_spelled(memory):
    push(memory, notice(*(alert(0, service=spelling, pod=spelling) for spelling in SPELLINGS)))
    assert memory.incidents.list().total == 1


@pytest.mark.parametrize(
    ("one", "other"), [("shard-1-1", "shard-11"), ("sdk-c", "sdk-c++"), ("支付", "订单"), ("?", "")]
)
def test_different_services_stay_apart(one, other):
    assert service_key(one) != service_key(other)


TITLE = "Card authorisations time out at the processor"


def services(memory):
    return {each.id: each.services for each in memory.incidents.list().incidents}


def test_an_incident_counts_for_every_service_that_its_row_lists(memory, client, tmp_path, new_store):
    rows = f'id,title,components,started_at,resolved_at\nA-1,{TITLE},"Ledger, Zahlungs-Büro",2026-03-02,2026-03-03\n'
    memory.imports.upload("history.csv", rows.encode())
    wanted = {"service": "zahlungs büro"}

    match = client.post("/search", json={"text": TITLE} | wanted).json()["matches"][0]
    review = client.get("/review", params={"since": "2026-03-01", "until": "2026-04-01"} | wanted).json()
    assert client.get("/incidents", params=wanted).json()["total"] == review["times"]["incidents"] == 1
    assert client.get("/incidents", params={"service": "zahlungs"}).json()["total"] == 0
    assert match["fingerprint"]["service_match"] == 1
    assert review["services"] == match["incident"]["services"] == ["Ledger", "Zahlungs-Büro"]

    with IncidentMemory(new_store()) as other:
        other.imports.upload("export.jsonl", "\n".join(memory.imports.export()).encode())
        assert services(other) == services(memory)


def test_a_merge_keeps_the_services_of_both(memory, happened):
    memory.incidents.merge(happened(TITLE, service="ledger"), happened(TITLE, service="gateway"))
    assert services(memory) == {"INC-1": ["ledger", "gateway"]}


def test_a_corrected_service_does_not_come_back_through_its_label(memory, happened):
    memory.incidents.edit(happened(TITLE, service="ledger", labels=["service:Ledger", "service:db"]), service="gateway")
    assert services(memory) == {"INC-1": ["gateway", "db"]}


def test_a_service_is_set_from_a_search_and_removes_none_unless_asked(memory, run, happened):
    happened(TITLE, 2)
    happened(f"{TITLE} again", service="ledger")
    happened("Search index is stale")
    run("incident", "set-service", "payments", "--search", TITLE, stdin="n\n", status=1)
    assert services(memory)["INC-1"] == []
    for _ in range(2):
        run("incident", "set-service", "payments", "--search", TITLE, stdin="y\n")
    assert services(memory) == {"INC-1": ["payments"], "INC-2": ["ledger", "payments"], "INC-3": []}
    run("incident", "set-service", "cards", "INC-2", "--replace")
    assert services(memory)["INC-2"] == ["cards"]


@pytest.mark.parametrize(
    ("ids", "name", "status"), [(["INC-1", "INC-9"], "a", 404), ([], "a", 422), (["INC-1"], " ", 422)]
)
def test_a_service_is_set_on_all_or_on_none(memory, client, happened, ids, name, status):
    happened(TITLE)
    assert client.post("/incidents/services", json={"incidents": ids, "service": name}).status_code == status
    assert services(memory) == {"INC-1": []}


def test_the_page_sets_the_service_of_those_ticked(memory, client, happened):
    happened(TITLE)
    happened("Search index is stale")
    found = Page(client, client.get("http://127.0.0.1/incidents/services", params={"q": TITLE}))
    found.soup.select_one("main form[method=post]")["action"] = "http://127.0.0.1/incidents/services"
    assert found.press("Set it").status == 422
    found.press("Set it", {"service": "payments"})
    assert services(memory) == {"INC-1": ["payments"], "INC-2": []}
