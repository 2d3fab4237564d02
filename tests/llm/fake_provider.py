"""The far end of the real Anthropic and OpenAI SDKs: a transport that answers by what it is asked."""

import inspect
import json
from dataclasses import dataclass, field

import httpx2

from incident_memory.llm import providers

PROVIDERS = ("anthropic", "openai")
KEY = "fake-key-for-tests"
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 200


@dataclass
class Asked:
    """One request, the same for either provider."""

    body: dict
    headers: httpx2.Headers

    @property
    def model(self):
        return self.body["model"]

    @property
    def effort(self):
        return self.body.get("output_config", {}).get("effort") or self.body.get("reasoning_effort")

    @property
    def instructions(self):
        return _text(self.body.get("system")) + self._said("system", "developer")

    @property
    def prompt(self):
        return self._said("user")

    @property
    def tools(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]

    @property
    def tool_results(self):
        messages = self.body["messages"]
        blocks = [
            block for message in messages if isinstance(message.get("content"), list) for block in message["content"]
        ]
        return [_text(one["content"]) for one in messages + blocks if one.get("role") == "tool" or "tool_use_id" in one]

    def _said(self, *roles):
        return "\n".join(_text(message["content"]) for message in self.body["messages"] if message["role"] in roles)


@dataclass
class Reply:
    text: str = ""
    tools: list = field(default_factory=list)
    """Pairs of a tool's name and its arguments."""
    ending: str = "done"
    """`done`, `cut_off` or `refused`."""


class FakeProvider:
    """`answer(asked)`, plain or async, gives a dict (sent as JSON), a str, a Reply, an HTTP status or a Response."""

    def __init__(self, monkeypatch, provider, answer):
        self.answer = answer
        self.asked = []
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
        monkeypatch.setattr(providers, "http_client", lambda: httpx2.AsyncClient(transport=httpx2.MockTransport(self)))

    async def __call__(self, request):
        asked = Asked(json.loads(request.content), request.headers)
        self.asked.append(asked)
        reply = self.answer(asked)
        reply = await reply if inspect.isawaitable(reply) else reply
        if isinstance(reply, httpx2.Response):
            return reply
        if isinstance(reply, int):
            error = {"type": "error", "error": {"type": "api_error", "message": "not now"}}
            return httpx2.Response(reply, json=error, headers={"retry-after-ms": "1"})
        if not isinstance(reply, Reply):
            reply = Reply(reply if isinstance(reply, str) else json.dumps(reply))
        shape = _anthropic if request.url.path.endswith("/messages") else _openai
        return httpx2.Response(200, json=shape(reply, asked.model, f"call_{len(self.asked)}"))


def _text(content):
    return "\n".join(block.get("text", "") for block in content) if isinstance(content, list) else content or ""


def _anthropic(reply, model, name):
    calls = [
        {"type": "tool_use", "id": f"{name}_{at}", "name": tool, "input": arguments}
        for at, (tool, arguments) in enumerate(reply.tools)
    ]
    endings = {"done": "tool_use" if calls else "end_turn", "cut_off": "max_tokens", "refused": "refusal"}
    return {
        "id": name,
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": calls or [{"type": "text", "text": reply.text}],
        "stop_reason": endings[reply.ending],
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def _openai(reply, model, name):
    calls = [
        {"type": "function", "id": f"{name}_{at}", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        for at, (tool, arguments) in enumerate(reply.tools)
    ]
    message = {"role": "assistant", "content": reply.text or None, "tool_calls": calls or None}
    if reply.ending == "refused":
        message["refusal"] = "I cannot help with that."
    ending = "length" if reply.ending == "cut_off" else "tool_calls" if calls else "stop"
    return {
        "id": name,
        "object": "chat.completion",
        "created": 1_780_000_000,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }
