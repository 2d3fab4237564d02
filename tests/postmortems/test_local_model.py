"""Opt in by naming a running llama.cpp server in LOCAL_MODEL_URL; docs/postmortems.md says how to start one."""

import os

import pytest

from incident_memory import IncidentMemory
from tests.postmortems.samples import INCIDENT

URL = os.environ.get("LOCAL_MODEL_URL")


@pytest.mark.skipif(not URL, reason="LOCAL_MODEL_URL names no server")
def test_a_real_small_model_runs_to_the_end_and_nothing_it_writes_goes_unchecked():
    settings = {"llm_base_url": URL, "llm_model": "smol", "llm_max_tokens": 200, "llm_timeout_seconds": 900}
    with IncidentMemory(**settings, postmortem_revisions=1) as memory:
        incident = memory.incidents.add(**INCIDENT | {"severity": "SEV4"}).id
        draft = memory.postmortems.draft(incident, refine=True)
        template = memory.postmortems.get(incident, 1).markdown
        checked = memory.postmortems.check(incident, draft.markdown).problems
    refinement = draft.refinement
    print(draft.markdown, *draft.problems, *draft.notices, *refinement.trace.calls, sep="\n")

    assert {"gather", "write summary"} <= {call.step for call in refinement.trace.calls}
    assert all(call.output_tokens and call.failure in (None, "cut_off", "invalid") for call in refinement.trace.calls)
    assert refinement.trace.dollars is None
    assert set(checked) <= set(draft.problems)
    assert draft.approved == (not draft.problems) == ("NOT approved" not in draft.markdown)
    assert not draft.approved or (refinement.rounds[-1].reviewed and refinement.scores)
    for section in {problem.section for problem in draft.problems if problem.rule == "not_refined"} - {"document"}:
        heading = f"## {section.replace('_', ' ').capitalize()}"
        assert draft.markdown.split(heading)[1].split("\n## ")[0] == template.split(heading)[1].split("\n## ")[0]
