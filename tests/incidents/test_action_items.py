from incident_memory import IncidentMemory

ITEMS = [{"text": "Cap the consumers' prefetch", "owner": "platform"}, {"text": "Alert on the lag of each partition"}]


def uids(incident):
    return [item.uid for item in incident.action_items]


def test_a_uid_survives_an_edit_a_draft_a_merge_and_an_export(client, memory, new_store):
    first, second = uids(memory.incidents.add("Consumer lag", action_items=ITEMS))
    assert first != second

    sent = [ITEMS[1], {"uid": first, "text": "Set a prefetch limit on every consumer"}]
    assert [
        item["uid"] for item in client.patch("/incidents/INC-1", json={"action_items": sent}).json()["action_items"]
    ] == [second, first]

    draft = memory.postmortems.draft("INC-1")
    memory.postmortems.edit(
        "INC-1", draft.markdown.replace("a prefetch limit", "a prefetch limit of 50"), base_version=1
    )
    memory.postmortems.accept("INC-1")
    assert uids(memory.incidents.get("INC-1")) == [second, first]
    assert "of 50" in memory.incidents.get("INC-1").action_items[1].text

    (third,) = uids(memory.incidents.add("Orders are late", action_items=[ITEMS[1]]))
    assert uids(memory.incidents.merge("INC-2", "INC-1")) == [third, second, first]

    with IncidentMemory(new_store()) as other:
        other.imports.upload("memory.jsonl", "\n".join(memory.imports.export()).encode())
        assert uids(other.incidents.get("INC-2")) == [third, second, first]


def test_an_item_is_ticked_by_its_uid_wherever_it_has_moved(client, memory):
    first, _ = uids(memory.incidents.add("Consumer lag", action_items=ITEMS))
    memory.incidents.edit("INC-1", action_items=ITEMS[::-1])
    ticked = client.patch(f"/incidents/INC-1/action-items/{first}", json={"done": True}).json()
    assert (ticked["uid"], ticked["number"], ticked["done"]) == (first, 2, True)


def test_a_copy_of_an_item_gets_a_uid_of_its_own(memory):
    original = memory.incidents.add("Consumer lag", action_items=ITEMS)
    copy = memory.incidents.add("Consumer lag again", action_items=[*original.action_items, original.action_items[0]])
    assert len({*uids(copy), *uids(memory.incidents.get(original.id))}) == 5


def test_an_item_that_its_file_rewords_keeps_its_uid_and_its_tick(memory, tmp_path):
    file = tmp_path / "lag.md"
    file.write_text(
        "# Consumer lag\n\nDate: 2026-03-02\n\n## Action items\n\n- Cap the consumers' prefech\n- Page on lag\n"
    )
    memory.imports.paths(file)
    before = uids(memory.incidents.get("INC-1"))
    memory.incidents.tick("INC-1", 1)
    file.write_text(file.read_text().replace("prefech", "prefetch").replace("on lag", "on any lag"))
    memory.imports.paths(file)
    items = memory.incidents.get("INC-1").action_items
    assert [(item.uid, item.text, item.done) for item in items] == [
        (before[0], "Cap the consumers' prefetch", True),
        (before[1], "Page on any lag", False),
    ]
