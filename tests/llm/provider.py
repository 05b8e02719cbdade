"""A scripted model behind a real HTTP server on loopback. It streams in each of the three APIs' own forms."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-5f0c1e7d9a3b4c68"


@dataclass
class Turn:
    """`ending` is done, refused, too_long, cut, garbled, trickle, failed or error. Halfway, `pause` is called."""

    text: str = ""
    calls: list = field(default_factory=list)
    ending: str = "done"
    status: int = 200
    headers: dict = field(default_factory=dict)
    pause: object = None
    code: str | None = None
    one_index: bool = False

    @property
    def pieces(self):
        return [self.text[at : at + 9] for at in range(0, len(self.text), 9)]


def facts(*rows):
    return Turn(
        json.dumps({"facts": [dict(zip(("field", "value", "quote"), row, strict=True)) for row in rows]})
    )


def messages(turn):
    usage = {"input_tokens": 100, "output_tokens": 0}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    yield {"type": "message_start", "message": message}
    texts = [{"type": "text_delta", "text": piece} for piece in turn.pieces]
    blocks = [({"type": "text", "text": ""}, texts)] if texts else []
    for at, (name, arguments) in enumerate(turn.calls):
        block = {"type": "tool_use", "id": f"c{at}", "name": name, "input": {}}
        blocks.append((block, [{"type": "input_json_delta", "partial_json": json.dumps(arguments)}]))
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    reason = {"refused": "refusal", "too_long": "max_tokens", "failed": "schema_enforcement_failed"}.get(
        turn.ending, "tool_use" if turn.calls else "end_turn"
    )
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 10}}
    yield {"type": "message_stop"}


def responses(turn):
    yield {"type": "response.created", "response": {"id": "r", "output": []}}
    yield from ({"type": "response.output_text.delta", "delta": piece} for piece in turn.pieces)
    part = {"type": "output_text", "text": turn.text, "annotations": []}
    part = {"type": "refusal", "refusal": "No."} if turn.ending == "refused" else part
    output = [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [part]}]
    for at, (name, arguments) in enumerate(turn.calls):
        output.append(
            {"type": "function_call", "call_id": f"c{at}", "name": name, "arguments": json.dumps(arguments)}
        )
    response = {"id": "r", "output": output, "usage": {"input_tokens": 100, "output_tokens": 10}}
    error = {"code": "server_error", "message": f"No capacity for {KEY}."}
    if turn.ending == "failed":
        yield {"type": "response.failed", "response": response | {"error": error}}
        return
    if turn.ending == "error":
        yield {"type": "error", **error}
        return
    if turn.ending == "too_long":
        response["incomplete_details"] = {"reason": "max_output_tokens"}
    yield {
        "type": "response.incomplete" if turn.ending == "too_long" else "response.completed",
        "response": response,
    }


def completions(turn):
    deltas = [{"role": "assistant"}, *({"content": piece} for piece in turn.pieces)]
    for at, (name, arguments) in enumerate(turn.calls):
        text, index = json.dumps(arguments), 0 if turn.one_index else at
        deltas.append(
            {
                "tool_calls": [
                    {"index": index, "id": f"c{at}", "function": {"name": name, "arguments": text[:1]}}
                ]
            }
        )
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": text[1:]}}]})
    deltas += [{"refusal": "No."}] if turn.ending == "refused" else []
    yield from ({"choices": [{"index": 0, "delta": delta}]} for delta in deltas)
    if turn.ending == "error":
        yield {"error": {"type": "server_error", "message": f"No capacity for {KEY}."}}
    reason = "length" if turn.ending == "too_long" else "tool_calls" if turn.calls else "stop"
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}
    yield {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        server.keys.append(self.headers["x-api-key"] or self.headers["Authorization"].removeprefix("Bearer "))
        turn = server.script.pop(0) if len(server.script) > 1 else server.script[0]
        self.send_response(turn.status)
        kind = "text/event-stream" if turn.status == 200 else "application/json"
        for name, value in {"Content-Type": kind, **turn.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        with contextlib.suppress(OSError):
            if turn.status == 200:
                self.stream(turn)
            else:
                self.wfile.write(
                    json.dumps({"error": {"message": f"Something about {KEY}", "code": turn.code}}).encode()
                )

    def stream(self, turn):
        apis = {"/v1/messages": messages, "/v1/responses": responses, "/v1/chat/completions": completions}
        events = list(apis[self.path](turn))
        for at, event in enumerate(events):
            name = f"event: {event['type']}\n" if "type" in event else ""
            if at == len(events) // 2:
                if turn.pause:
                    turn.pause()
                if turn.ending == "cut":
                    return
                if turn.ending == "garbled":
                    self.wfile.write(f"{name}data: {{oops\n\n".encode())
                while turn.ending == "trickle" and not self.server.closing.wait(0.02):
                    self.wfile.write(b": still here\n\n")
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        pass


class Provider(ThreadingHTTPServer):
    """Plays `script` in order, and repeats its last turn."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.requests, self.keys = [Turn("Hello.")], [], []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()
