def test_the_three_forms_tell_the_same_review(run, memory):
    memory.imports.load_seed()

    summary = run.json("review", "--days", 30)["repeats"]["items"][0]["summary"]

    assert "'Cap consumer prefetch' from INC-42 is 41 days overdue" in summary
    assert summary in run("review", "--days", 30).stdout
    assert f"\n\n{summary}.\n\n- **Service:** order-events\n" in run("review", "--days", 30, "--markdown").stdout


def test_an_item_is_ticked_off_and_opened_again(run, memory):
    memory.incidents.add("Lag", action_items=[{"text": "[red]Cap\x1b[2J it"}])

    assert run("tick", "inc-1", 1).stdout == "Done: [red]Cap\ufffd[2J it (INC-1 no. 1)\n"
    assert "Cap" not in run("review").stdout
    assert run.json("tick", "INC-1", 1, "--undo")["done"] is False
    assert "[red]Cap\ufffd[2J it" in run("review").stdout


def test_bad_usage_names_what_is_wrong(run):
    assert "since" in run("review", "--since", "Monday", status=2).stderr
    assert "choose one" in run("review", "--json", "--markdown", status=2).stderr
