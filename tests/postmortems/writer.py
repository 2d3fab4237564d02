"""A fake model that writes a sound postmortem of the sample incident, unless told otherwise for a step."""

import re

from tests.llm.fake_provider import FakeProvider, Reply

TOOLS = ["get_timeline", "get_error_logs", "get_responders", "get_precedents"]
ACTION = {"text": "Validate pool sizes in CI", "owner": "platform", "due": "2026-03-16", "recorded_as": 1}


def prose(text, flags=()):
    return {"text": text, "blameless_language_flags": list(flags)}


def actions(*items):
    return {"items": list(items), "blameless_language_flags": []}


def grades(asked, **scores):
    names = re.findall(r"^- (\w+):", asked.instructions, re.MULTILINE)
    return {name: {"score": scores.get(name, 5), "feedback": "Say more." if name in scores else ""} for name in names}


SOUND = {
    "classify": {"severity": "SEV3"},
    "gather": lambda asked: "done" if asked.tool_results else Reply(tools=[(tool, {}) for tool in TOOLS]),
    "summary": prose("Checkout was broken for 47 minutes."),
    "impact": prose("In all 1,240 customers were turned away."),
    "timeline": {"events": [{"time": "14:09", "text": "The alert went off."}], "blameless_language_flags": []},
    "root cause": prose("Nothing validates pool sizes, so calls waited 30 seconds."),
    "action items": actions(ACTION),
    "review": {"objections": []},
    "judge": grades,
}


def step_of(asked):
    task = re.search(r'Write the "([a-z ]+)"|(Classify|Gather|Review|Judge) ', asked.instructions)
    return task[1] or task[2].lower()


class Writer(FakeProvider):
    def __init__(self, monkeypatch, provider="anthropic"):
        super().__init__(monkeypatch, provider, self._by_step)
        self.replies = dict(SOUND)

    def at(self, step):
        return [asked for asked in self.asked if step_of(asked) == step]

    def _by_step(self, asked):
        reply = self.replies[step_of(asked)]
        return reply(asked) if callable(reply) else reply
