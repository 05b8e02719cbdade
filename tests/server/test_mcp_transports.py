"""The SDK's client against real server processes."""

import json
import os
import subprocess
import sys

import httpx2
import numpy as np
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.running import read_nwb, start

RECORDING = "openephys-0.5-binary"


async def call(client, tool, **arguments):
    reply = await client.call_tool(tool, arguments)
    assert not reply.is_error, reply.content
    return reply.structured_content


async def settled(client, session_id):
    for _ in range(5):
        status = await call(client, "get_status", session_id=session_id, wait_seconds=50)
        if not status["busy"]:
            return status
    raise AssertionError(status)


async def through_a_question(client, source):
    [dataset] = (await call(client, "scan"))["datasets"]
    values = {"subject_id": "m12", "species": "mouse", "sex": "female"}
    started = await call(client, "convert", path=dataset["dataset_path"], values=values, timezone="UTC")
    session_id = started["session_id"]
    assert started["busy"]
    assert [question["field"] for question in started["questions"]] == ["age"]
    [task] = (await call(client, "task_list"))["tasks"]
    assert task["session_id"] == session_id

    await call(client, "answer", session_id=session_id, text="8 weeks")
    result = await settled(client, session_id)
    assert (result["workflow_stage"], result["verified"], result["questions"]) == ("completed", True, [])
    assert result["overall_status"] != "failed"
    assert (await call(client, "task_get", task_id=task["id"]))["status"] == "completed"
    with read_nwb(result["nwb_file_path"]) as nwb:
        assert nwb.subject.species == "Mus musculus"
        assert nwb.subject.age in ("P8W", "P56D")
        written = [each.data[:] for each in nwb.acquisition.values() if hasattr(each, "electrodes")]
    for stream in source.rglob("continuous.dat"):
        samples = np.fromfile(stream, "<i2").reshape(122_496, 16)
        assert any(np.array_equal(samples, each) for each in written)


async def test_stdio_takes_a_recording_through_a_question(real_data, out):
    source = real_data / RECORDING
    arguments = ["-m", "nwbtui", "mcp", "--root", str(source), "-o", str(out)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with Client(server) as client:
        await through_a_question(client, source)


async def test_http_takes_a_recording_through_a_question(real_data, out, monkeypatch):
    source, token = real_data / RECORDING, "a-token-for-this-test-alone"
    monkeypatch.setenv("NWBTUI_TOKEN", token)
    server = start("serve", "--port", 0, "--json", "--root", source, "-o", out, stderr=None)
    try:
        announcement = server.stdout.readline()
        while not announcement.rstrip().endswith("}") and (line := server.stdout.readline()):
            announcement += line
        url = json.loads(announcement)["url"] + "/mcp"
        async with httpx2.AsyncClient(timeout=60, trust_env=False) as http:
            ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
            assert (await http.post(url, json=ping)).status_code == 401
            http.headers["Authorization"] = f"Bearer {token}"
            accept = {"Accept": "application/json, text/event-stream"}
            assert (await http.post(url, json=ping, headers=accept)).status_code == 200
            async with Client(streamable_http_client(url, http_client=http)) as client:
                await through_a_question(client, source)
            async with Client(streamable_http_client(url, http_client=http), mode="legacy") as older:
                assert (await call(older, "list_sessions"))["total"] == 1
    finally:
        server.terminate()
        server.communicate(timeout=30)


def test_stdio_carries_only_protocol_and_ends_with_its_input(tmp_path, out):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    requests = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "convert", "arguments": {"path": "absent"}}},
    ]
    with start("mcp", "--root", tmp_path, "-o", out, stdin=subprocess.PIPE) as server:
        replies = []
        for request in requests:
            print(json.dumps({"jsonrpc": "2.0", **request}), file=server.stdin, flush=True)
            if "id" in request:
                replies.append(json.loads(server.stdout.readline()))
        rest, errors = server.communicate(timeout=60)
    assert "Never invent a value" in replies[0]["result"]["instructions"]
    assert replies[1]["result"]["isError"]
    assert (server.returncode, rest) == (0, "")
    assert "Traceback" not in errors
