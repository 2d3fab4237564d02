import anyio
import pytest
from mcp import Client

from incident_memory.mcp_server.server import create_server

LAG = "Kafka consumer lag rising on the fulfilment group"
REWORDED = "fulfilment group: Kafka consumer lag is rising again"


@pytest.fixture
def earlier(happened):
    return happened(LAG, 10)


def test_a_mark_on_a_search_passes_to_the_incident_opened_from_it(memory, earlier):
    memory.searches.mark(earlier, False, text=LAG)
    opened = memory.incidents.add(LAG).id
    assert [each.id for each in memory.search(LAG).ongoing] == [opened]
    memory.incidents.edit(opened, title=REWORDED)
    assert memory.searches.ask_about(opened).precedents == []
    assert [mark.incident_id for mark in memory.searches.marks(opened)] == [opened]


def test_a_mark_on_a_search_passes_to_the_ongoing_incident_and_holds_for_other_words(memory, earlier):
    opened = memory.incidents.add(LAG).id
    assert memory.searches.mark(earlier, False, text=REWORDED).incident_id == opened
    answer = memory.search(f"{LAG} since noon")
    assert (answer.verdict, [mark.incident.id for mark in answer.marks]) == ("no_precedent", [earlier])


def test_the_command_names_a_hidden_match_with_the_way_back(run, earlier):
    run("mark", earlier, "same", "--text", LAG)
    run("mark", earlier, "different", "--text", LAG)
    (mark,) = run.json("marks")["marks"]
    assert f"unmark {mark['uid'][:8]}" in run("search", LAG).stdout
    run("unmark", mark["uid"][:8])
    assert (run.json("marks")["marks"], run.json("search", LAG)["verdict"]) == ([], "seen_before")
    assert "there is no mark" in run("unmark", "%" * 8, status=2).output


def test_the_groups_notice_a_mark_taken_back(client, happened, earlier, groups):
    later = happened(LAG, 5)
    client.post("/marks", json={"precedent_id": earlier, "same": False, "incident_id": later})
    assert groups() == []
    (mark,) = client.get("/marks", params={"incident_id": later}).json()["marks"]
    assert [client.delete(f"/marks/{mark['uid']}").status_code for _ in range(2)] == [204, 404]
    assert groups() == [[earlier, later]]


def test_an_agent_can_mark_list_and_take_back(memory, earlier):
    async def call():
        async with Client(create_server(memory)) as connection:
            await connection.call_tool("mark", {"precedent": earlier, "same": False, "text": LAG})
            (mark,) = (await connection.call_tool("list_marks", {})).structured_content["marks"]
            assert memory.search(LAG).verdict == "no_precedent"
            await connection.call_tool("unmark", {"uid": mark["uid"]})

    anyio.run(call)
    assert memory.search(LAG).verdict == "seen_before"


def test_a_backtest_without_marks_says_what_would_have_been_offered(run, happened):
    first = happened(LAG, 10, root_causes=["A rebalance loop."])
    second = happened(LAG, 5)
    happened("Printer jammed", 3)
    found = run.json("backtest")["unchecked"]
    assert (found["asked"], found["seen_before"], found["with_cause_or_fix"]) == (3, 1, 1)
    assert [(each["incident"]["id"], each["precedent"]["id"]) for each in found["to_check"]] == [(second, first)]
    assert "1 seen before" in run("backtest").stdout
