"""Whatever a person entered is still there, once, until a person removes it. Each entry holds a word of its own."""

import re
from contextlib import suppress
from itertools import count

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from incident_memory import IncidentMemory
from incident_memory.errors import ConflictError, NotFoundError

WORD = re.compile(r"kiwi\d+x")
ANY = st.integers(0, 11)
IMPORTED_CAUSE = "A full disk on the primary"


def words_in(value):
    return set(WORD.findall(str(value)))


def one_of(items, number):
    return items[number % len(items)]


class Team(RuleBasedStateMachine):
    def __init__(self, new_store):
        super().__init__()
        self.new_store, self.memory = new_store, IncidentMemory(new_store())
        self.numbers, self.ids, self.exports = count(), [], []
        self.entered, self.removed, self.ticked, self.deleted, self.drafted = set(), set(), set(), set(), {}

    def teardown(self):
        self.memory.close()

    def word(self):
        self.entered.add(word := f"kiwi{next(self.numbers)}x")
        return word

    def incidents(self):
        return [self.memory.incidents.get(each.id) for each in self.memory.incidents.list().incidents]

    def pick(self, number):
        """The newest are worked on most, as in life."""
        return one_of(sorted(self.incidents(), key=lambda each: each.created_at, reverse=True), number // 4)

    @initialize()
    def begin(self):
        self.import_again(typos=0)
        self.open_incident()
        self.open_incident()

    @rule()
    def open_incident(self):
        fields = {name: self.word() for name in ("service", "error_signature", "external_id", "impact")}
        lists = {"root_causes": [f"Cause {self.word()}"], "action_items": [{"text": f"Do {self.word()}"}]}
        self.ids.append(self.memory.incidents.add(f"Outage {self.word()}", **fields, **lists).id)
        self.memory.postmortems.draft(self.ids[-1])

    @rule(which=ANY, name=st.sampled_from(["title", "impact", "fix", "service"]))
    def overwrite(self, which, name):
        incident = self.pick(which)
        self.entered -= words_in(getattr(incident, name))
        self.memory.incidents.edit(incident.id, **{name: self.word()})

    @rule(which=ANY)
    def add_cause_and_item(self, which):
        more = {"root_causes": [f"Also {self.word()}"], "action_items": [{"text": f"Mend {self.word()}"}]}
        self.memory.incidents.append(self.pick(which).id, **more)

    @rule(which=ANY)
    def replace_causes(self, which):
        incident = self.pick(which)
        self.entered -= words_in(incident.root_causes)
        self.removed |= words_in(incident.root_causes)
        self.memory.incidents.edit(incident.id, root_causes=[f"Really {self.word()}"])

    @rule(which=ANY, number=ANY)
    def tick(self, which, number):
        if items := (incident := self.pick(which)).action_items:
            self.memory.incidents.tick(incident.id, number % len(items) + 1)
            self.ticked |= words_in(one_of(items, number).text)

    @rule(which=ANY)
    def agent_steps(self, which):
        incident = self.pick(which).id
        self.memory.live.step(incident, "triage", {"severity": "SEV4", "impact": "A guess."}, agent=True)
        self.memory.live.step(incident, "resolve", {"fix": "A guess."}, agent=True)

    @rule(which=ANY)
    def draft(self, which):
        self.memory.postmortems.draft(self.pick(which).id)

    @rule(which=ANY)
    def edit_draft(self, which):
        incident, word = self.pick(which).id, f"kiwi{next(self.numbers)}x"
        with suppress(NotFoundError):
            draft = self.memory.postmortems.get(incident)
            text = draft.markdown.replace("## Root cause\n\n", f"## Root cause\n\n- Found in review: {word}\n")
            self.memory.postmortems.edit(incident, text, base_version=draft.version)
            self.drafted[word] = False

    @rule(which=ANY, meanwhile=st.lists(st.sampled_from(["replace_causes", "add_cause_and_item", "draft"]), max_size=2))
    def accept(self, which, meanwhile):
        for name in meanwhile:
            getattr(self, name)(which)
        with suppress(NotFoundError):
            accepted = self.memory.postmortems.accept(self.pick(which).id)
            fresh = {word for word in words_in(accepted.markdown) if self.drafted.get(word) is False}
            self.entered |= fresh
            self.drafted |= dict.fromkeys(fresh, True)

    @rule(which=ANY, other=ANY)
    def merge(self, which, other):
        kept = self.pick(which).id
        if others := [each.id for each in self.incidents() if each.id != kept]:
            self.memory.incidents.merge(kept, one_of(others, other))

    @rule(which=ANY)
    def unmerge(self, which):
        for absorbed in self.memory.incidents.absorbed(self.pick(which).id)[:1]:
            # It comes back as it was, also with what was removed from the merged one.
            self.removed -= words_in(self.memory.incidents.unmerge(absorbed.incident.id))

    @precondition(lambda self: len(self.incidents()) > 1)
    @rule(which=ANY)
    def delete_from_an_old_tab(self, which):
        named = one_of(self.ids, which)
        for incident in self.incidents():
            if incident.id == named:
                drafts = [self.memory.postmortems.get(named, each.version) for each in self.versions(incident)]
                self.entered -= words_in(incident)
                self.drafted = {word: was for word, was in self.drafted.items() if word not in words_in(drafts)}
                self.deleted.add(incident.uid)
        with suppress(ConflictError, NotFoundError):
            self.memory.incidents.delete(named)

    @rule(typos=st.integers(1, 3))
    def import_again(self, typos):
        row = (
            f"OPS-1,Writes fail,2026-01-05,{IMPORTED_CAUSE} kiwi1000x{'.' * typos},Add an alert kiwi1001x{'.' * typos}"
        )
        report = self.memory.imports.upload("history.csv", f"id,title,date,root cause,action items\n{row}".encode())
        assert report.created == (typos == 0)
        self.ids = self.ids or ["INC-1"]

    @rule()
    def export(self):
        self.exports.append("\n".join(self.memory.imports.export()).encode())

    @precondition(lambda self: self.exports)
    @rule(which=ANY)
    def import_an_older_export(self, which):
        self.memory.imports.upload("older.jsonl", one_of(self.exports, which))

    @precondition(lambda self: len(self.exports) == 1)
    @rule()
    def move_to_a_new_store(self):
        self.export()
        self.memory.close()
        self.memory = IncidentMemory(self.new_store())
        self.memory.imports.upload("all.jsonl", self.exports[-1])

    def versions(self, incident):
        return self.memory.postmortems.versions(incident.id)

    @invariant()
    def nothing_is_lost_doubled_or_brought_back(self):
        incidents = self.incidents()
        assert self.entered <= words_in(incidents)
        assert not self.removed & words_in([each.root_causes for each in incidents])
        assert not self.deleted & {each.uid for each in incidents}
        items = [(word, item.done) for each in incidents for item in each.action_items for word in words_in(item.text)]
        assert len(items) == len(dict(items))
        assert all(done for word, done in items if word in self.ticked)

    @invariant()
    def drafts_stay_and_the_ledger_verifies(self):
        assert self.drafted.keys() <= words_in(list(self.memory.imports.export()))
        assert self.memory.ledger.verify().ok


def test_whatever_a_person_entered_stays_until_a_person_removes_it(new_store):
    quick = settings(max_examples=12, stateful_step_count=25, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: Team(new_store), settings=quick)
