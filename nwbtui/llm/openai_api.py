"""One streamed request to OpenAI's Responses API, or to a server that speaks Chat Completions."""

import re
from typing import Any

import httpx2
import openai

from nwbtui.llm.exchange import Call, Ending, Listener, Prompt, Reply, Said
from nwbtui.llm.settings import ModelSetting

_ENDINGS: dict[str, Ending] = {"length": "too_long", "content_filter": "refused"}


async def responses(
    model: ModelSetting, http: httpx2.AsyncClient, prompt: Prompt, reply: Reply, heard: Listener
) -> None:
    options = _sampling(model)
    if prompt.tools:
        options["tools"] = [{"type": "function", "strict": True, **tool._asdict()} for tool in prompt.tools]
        # With nothing stored, reasoning can only carry over to the next turn through us.
        options["include"] = ["reasoning.encrypted_content"]
    if prompt.schema:
        options["text"] = {"format": {"type": "json_schema", **_named(prompt.schema)}}
    items: list[Any] = []
    for turn in prompt.turns:
        if isinstance(turn, Said):
            items.append({"role": turn.role, "content": turn.text})
        else:
            items += turn.reply.raw
            items += [
                {"type": "function_call_output", "call_id": call.id, "output": text}
                for call, text in turn.pairs
            ]
    async with await _client(model, http).responses.create(
        model=model.name,
        instructions=prompt.instructions,
        input=items,
        max_output_tokens=model.max_tokens,
        store=False,
        stream=True,
        **options,
    ) as stream:
        async for event in stream:
            if event.type == "response.output_text.delta":
                reply.text += event.delta
                heard(reply.text)
            elif event.type in ("response.completed", "response.incomplete"):
                _finish(reply, event.response)
            elif event.type in ("response.failed", "error"):
                error = event if event.type == "error" else event.response.error
                reply.ending, reply.reason = "failed", error.message if error else ""


def _finish(reply: Reply, response: Any) -> None:
    if response.usage:
        reply.tokens.sent, reply.tokens.received = response.usage.input_tokens, response.usage.output_tokens
    output = response.output
    reply.raw = [item.to_dict() for item in output]
    reply.calls = [
        Call(item.call_id, item.name, item.arguments) for item in output if item.type == "function_call"
    ]
    if any(part.type == "refusal" for item in output if item.type == "message" for part in item.content):
        reply.ending = "refused"
    elif details := response.incomplete_details:
        reply.ending = _ENDINGS.get(details.reason, "too_long")
    else:
        reply.ending = "done"


async def chat(
    model: ModelSetting, http: httpx2.AsyncClient, prompt: Prompt, reply: Reply, heard: Listener
) -> None:
    options = _sampling(model)
    if prompt.tools:
        options["tools"] = [{"type": "function", "function": tool._asdict()} for tool in prompt.tools]
    if prompt.schema:
        options["response_format"] = {"type": "json_schema", "json_schema": _named(prompt.schema)}
    calls: list[Call] = []
    # Where the call that each index last began is. Ollama gives several calls one index, and each its own id.
    places: dict[int, int] = {}
    refused = False
    options["max_completion_tokens" if _is_openais(model) else "max_tokens"] = model.max_tokens
    async with await _client(model, http).chat.completions.create(
        model=model.name,
        messages=_messages(prompt),
        stream=True,
        stream_options={"include_usage": True},
        **options,
    ) as stream:
        async for chunk in stream:
            if usage := chunk.usage:
                reply.tokens.sent, reply.tokens.received = (
                    usage.prompt_tokens or 0,
                    usage.completion_tokens or 0,
                )
            for choice in chunk.choices or ():
                if choice.delta.content:
                    reply.text += choice.delta.content
                    heard(reply.text)
                for part in choice.delta.tool_calls or ():
                    if part.index not in places or (part.id and part.id != calls[places[part.index]].id):
                        places[part.index] = len(calls)
                        calls.append(Call(part.id or f"call_{part.index}", "", ""))
                    call = calls[places[part.index]]
                    if more := part.function:
                        calls[places[part.index]] = Call(
                            call.id, more.name or call.name, call.arguments + (more.arguments or "")
                        )
                refused = refused or bool(choice.delta.refusal)
                if choice.finish_reason:
                    reply.ending = "refused" if refused else _ENDINGS.get(choice.finish_reason, "done")
    reply.calls = calls


def _is_openais(model: ModelSetting) -> bool:
    """OpenAI's reasoning models refuse `max_tokens`, and some local servers know nothing else."""
    name = model.name.rpartition("/")[2]
    return model.host.endswith(("openai.com", "openai.azure.com")) or bool(re.match(r"o\d|gpt-[5-9]", name))


def _messages(prompt: Prompt) -> list[Any]:
    messages: list[Any] = [{"role": "system", "content": prompt.instructions}]
    for turn in prompt.turns:
        if isinstance(turn, Said):
            messages.append({"role": turn.role, "content": turn.text})
        else:
            calls = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for call in turn.reply.calls
            ]
            messages.append({"role": "assistant", "content": turn.reply.text, "tool_calls": calls})
            messages += [
                {"role": "tool", "tool_call_id": call.id, "content": text} for call, text in turn.pairs
            ]
    return messages


def _client(model: ModelSetting, http: httpx2.AsyncClient) -> openai.AsyncOpenAI:
    return openai.AsyncOpenAI(
        api_key=model.key or "none", base_url=model.base_url, max_retries=0, http_client=http
    )


def _sampling(model: ModelSetting) -> dict[str, Any]:
    options = {"temperature": model.temperature, "top_p": model.top_p}
    return {name: value for name, value in options.items() if value is not None}


def _named(schema: dict[str, Any]) -> dict[str, Any]:
    return {"name": "answer", "strict": True, "schema": schema}
