"""A provider's model, by way of its own SDK."""

from typing import Any, Literal

import httpx2
from pydantic_ai.models import Model

from incident_memory.llm.choice import Choice

Effort = Literal["low", "medium"]


def http_client() -> httpx2.AsyncClient:
    """Each request gets its deadline from the settings, so only connecting has one here."""
    return httpx2.AsyncClient(timeout=httpx2.Timeout(None, connect=10))


def provider_model(choice: Choice, name: str, client: httpx2.AsyncClient) -> Model:
    access: dict[str, Any] = {"api_key": choice.key, "base_url": choice.base_url, "http_client": client}
    if choice.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(name, provider=AnthropicProvider(**access))
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(**access)
    if choice.provider == "local":
        # A local server answers 500 after generating a whole bad reply, and would take as long to do so again.
        provider.client.max_retries = 0
    return OpenAIChatModel(name, provider=provider)


def provider_settings(choice: Choice, effort: Effort | None, *, with_tools: bool) -> dict[str, Any]:
    if choice.provider == "local":
        # Small models never stop listing parallel calls.
        return {"parallel_tool_calls": False} if with_tools else {}
    if choice.provider == "anthropic":
        return {"anthropic_effort": effort} if effort else {}
    # The unified setting is dropped for models that do not reason. Chat Completions refuses it beside tools.
    return {"thinking": effort} if effort and not with_tools else {}
