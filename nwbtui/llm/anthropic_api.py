"""One streamed request to Anthropic's Messages API."""

import json
from typing import Any

import anthropic
import httpx2

from nwbtui.llm.exchange import Call, Ending, Listener, Prompt, Reply, Said
from nwbtui.llm.settings import ModelSetting

_ENDINGS: dict[str | None, Ending] = {
    "end_turn": "done",
    "tool_use": "done",
    "stop_sequence": "done",
    "max_tokens": "too_long",
    "model_context_window_exceeded": "too_long",
    "refusal": "refused",
    "schema_enforcement_failed": "failed",
}


async def messages(
    model: ModelSetting, http: httpx2.AsyncClient, prompt: Prompt, reply: Reply, heard: Listener
) -> None:
    """The API takes neither a temperature nor top_p."""
    client = anthropic.AsyncAnthropic(
        api_key=model.key or "none", base_url=model.base_url, max_retries=0, http_client=http
    )
    options: dict[str, Any] = {}
    if prompt.tools:
        options["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in prompt.tools
        ]
    if prompt.schema:
        options["output_config"] = {"format": {"type": "json_schema", "schema": prompt.schema}}
    async with client.messages.stream(
        model=model.name,
        max_tokens=model.max_tokens,
        system=prompt.instructions,
        messages=_turns(prompt),
        **options,
    ) as stream:
        async for event in stream:
            if event.type == "text":
                reply.text += event.text
                heard(reply.text)
            elif event.type in ("message_start", "message_delta"):
                usage = stream.current_message_snapshot.usage
                reply.tokens.sent, reply.tokens.received = usage.input_tokens or 0, usage.output_tokens or 0
            elif event.type == "message_stop":
                content = event.message.content
                reply.ending = _ENDINGS.get(event.message.stop_reason, "cut")
                reply.reason = str(event.message.stop_reason)
                reply.raw = list(content)
                reply.calls = [
                    Call(each.id, each.name, json.dumps(each.input))
                    for each in content
                    if each.type == "tool_use"
                ]


def _turns(prompt: Prompt) -> list[Any]:
    turns: list[Any] = []
    for turn in prompt.turns:
        if isinstance(turn, Said):
            turns.append({"role": turn.role, "content": turn.text})
        else:
            results = [
                {"type": "tool_result", "tool_use_id": call.id, "content": text} for call, text in turn.pairs
            ]
            turns += [{"role": "assistant", "content": turn.reply.raw}, {"role": "user", "content": results}]
    return turns
