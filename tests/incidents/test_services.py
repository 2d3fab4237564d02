import pytest

from incident_memory.model.service import service_key
from tests.alerts.senders import alert, notice, push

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
