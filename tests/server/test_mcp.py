"""The SDK's client against the server in this process."""

import asyncio
import json
import os
import sys

import pytest
from mcp import Client, MCPError

from nwbtui.agents.requests import Open
from nwbtui.core.public_json import Issue
from nwbtui.library.edit import Library
from nwbtui.server.mcp import build
from nwbtui.server.mcp.conversions import Validated
from nwbtui.server.mcp.replies import MOST_CHARACTERS
from nwbtui.server.service import Service
from nwbtui.sessions.roots import Roots
from nwbtui.sessions.sessions import Sessions
from nwbtui.tasks.board import Board
from tests.running import convert_here, read_nwb

READERS = "study_status scan get_status list_sessions validate verify search_library search_vocabulary"
READERS += " task_list task_get upload_status"
WRITERS = "convert answer cancel fix add recipe pack restore send_message read_inbox task_create task_update"
WRITERS += " upload cancel_upload"


@pytest.fixture
def serve(tmp_path, out):
    services = []

    def connect(root=tmp_path / "rig"):
        root.mkdir(exist_ok=True)
        services.append(Service(Roots([root], out), use_model=False))
        return Client(build(services[-1]))

    yield connect
    for service in services:
        service.close()


@pytest.fixture
def converted(demo, out):
    return convert_here(demo, out, {})


async def call(client, tool, **arguments):
    reply = await client.call_tool(tool, arguments)
    assert not reply.is_error, reply.content
    return reply.structured_content


async def refusal(client, tool, **arguments):
    reply = await client.call_tool(tool, arguments)
    assert reply.is_error, reply.content
    return reply.content[0].text


async def read(client, uri):
    return json.loads((await client.read_resource(f"nwbtui://{uri}")).contents[0].text)


async def test_tools_prompts_and_schemas_describe_themselves(serve):
    async with serve() as client:
        tools = (await client.list_tools()).tools
        assert {tool.name: tool.annotations.read_only_hint for tool in tools} == (
            dict.fromkeys(READERS.split(), True) | dict.fromkeys(WRITERS.split(), False)
        )
        assert all(tool.description and "left_off" in tool.output_schema["properties"] for tool in tools)
        for name in ("convert_recording", "review_file"):
            text = (await client.get_prompt(name, {"path": "día 1"})).messages[0].content.text
            assert '"día 1"' in text and "Never invent a value" in text
        assert "nwb_file_path" in (await read(client, "schemas/result"))["properties"]


async def test_a_file_is_read_fixed_and_verified(converted, serve, demo):
    path, session_id = converted.nwb_file_path, converted.session_id
    async with serve() as client:
        assert (await call(client, "list_sessions", asking=True))["total"] == 1
        assert (await call(client, "list_sessions", stage="failed"))["total"] == 0
        assert (await read(client, "sessions"))["sessions"][0]["session_id"] == session_id
        assert (await read(client, f"sessions/{session_id}"))["nwb_files"] == [path]
        [report] = (await read(client, f"sessions/{session_id}/reports"))["reports"]
        checked = await call(client, "validate", path=path, offset=1)
        assert checked["overall_status"] == report["overall_status"] == "failed"
        assert len(checked["issues"]) == sum(checked["issue_count"].values()) - 1
        await refusal(client, "answer", session_id=session_id, values={"age": "P1D"}, revision=-1)

        fixed = await call(client, "fix", path=path, values={"age": "60 days"})
        assert fixed["issue_count"]["critical"] == 0
        assert fixed["history"][0]["edits"][0]["after"] == "P60D"
        status = await call(client, "get_status", session_id=session_id)
        assert (status["metadata"]["age"]["source"], status["busy"]) == ("model, over MCP", False)
        with read_nwb(path) as nwb:
            assert nwb.subject.age == "P60D"
        (table := demo.with_name("task.csv")).write_text("start_time,stop_time\n0.1,0.2\n")
        added = await call(client, "add", path=path, sources=[str(table)])
        assert [each["source"] for each in added["alignments"]] == ["task.csv"]
        assert (await call(client, "verify", path=path, source=str(demo)))["verified"]


async def test_what_an_assistant_sends_is_not_recorded_as_the_users_word(serve, demo, out):
    sessions = Sessions()
    # With a question on the start open, nothing is written meanwhile.
    typed = {"strain": "CD-1", "session_start_time": "03/04/2024 10:00"}
    session = await sessions.agents.send(Open(path=demo, output_dir=out, values=typed))

    def said(*fields):
        metadata = sessions.store.get(session.id).metadata
        return [(metadata[field].value, metadata[field].source) for field in fields]

    async with serve() as client:
        await call(client, "convert", path=str(demo), values={"subject_id": "k7", "genotype": "Ai32"})
        await call(client, "answer", session_id=session.id, values={"age": "P60"}, text="it weighs 21 g")
        assert said("genotype", "age", "weight", "strain") == [
            *((value, "model, over MCP") for value in ("Ai32", "P60D", "21 g")),
            ("CD-1", "user"),
        ]
        await call(client, "answer", session_id=session.id, values={"strain": "BALB/c"})
        assert said("strain") == [("BALB/c", "model, over MCP")]
        await call(client, "answer", session_id=session.id, text="/undo")
        assert said("strain") == [("CD-1", "user")]
    assert not any("genotype" in entry.values for entry in Library(sessions.store).entries())


async def test_an_assistant_cannot_take_the_persons_messages(serve):
    board = Board(Sessions().store)
    board.send_message("ada", "user", "Day 1 is converted.")
    async with serve() as client:
        assert "Give your own name" in await refusal(client, "read_inbox", sender=" User")
    assert [each.text for each in board.read_inbox("user")] == ["Day 1 is converted."]


async def test_the_library_is_searched(serve):
    library = Library(Sessions().store)
    library.set("subjects", "m12", {"species": "mouse"})
    library.set("subjects", "r3", {"species": "rat"})
    async with serve() as client:
        [subject] = (await call(client, "search_library", words="musculus", kind="subjects"))["entries"]
    assert (subject["name"], subject["values"]["species"]["value"]) == ("m12", "Mus musculus")


async def test_text_that_looks_like_json_stays_text(serve):
    async with serve() as client:
        task = await call(client, "task_create", sender="ada", subject="Sort")
        for text in ('{"probe": 1}', "[1, 2]", "null", "12"):
            task = await call(client, "task_update", sender="ada", task_id=task["id"], description=text)
            assert task["description"] == text


async def test_a_conversion_is_cancelled_and_taken_up_again(serve, long_recording, out):
    async with serve(long_recording) as client:
        session_id = (await call(client, "convert", path="."))["session_id"]
        assert (await call(client, "get_status", session_id=session_id, wait_seconds=0.01))["busy"]
        await call(client, "cancel", session_id=session_id)
        again = await call(client, "convert", path=".")
        assert (again["session_id"], again["busy"], again["error"]) == (session_id, True, None)
        stopped = await call(client, "cancel", session_id=session_id)
    assert (stopped["error"]["code"], stopped["busy"]) == ("cancelled", False)
    assert not list(out.glob("*.nwb"))


async def test_failures_give_the_cause_and_the_remedies(serve, tmp_path):
    async with serve() as client:
        for tool in ("scan", "convert", "validate", "verify"):
            text = await refusal(client, tool, path=str(tmp_path / "elsewhere"))
            assert "elsewhere is outside" in text and "(outside_root)" in text and "--root" in text
            for odd in ("a\0b", "x" * 5000):
                assert "internal_error" not in await refusal(client, tool, path=odd)
        assert "nothing" in await refusal(client, "get_status", session_id="nothing")
        assert "wait_seconds" in await refusal(client, "get_status", session_id="a", wait_seconds=3600)
        with pytest.raises(MCPError, match="nothing"):
            await read(client, "sessions/nothing")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
async def test_a_name_that_is_not_utf8_does_not_break_a_scan(serve, demo):
    demo.rename(demo.with_name(os.fsdecode(b"d\xeda")))
    async with serve() as client:
        assert (await call(client, "scan"))["datasets"][0]["dataset_path"].endswith("d\ufffda")


@pytest.mark.parametrize(
    ("vocabulary", "text", "first"),
    [
        ("species", "mouse", [("Mus musculus", "NCBITaxon:10090")]),
        ("species", "mouze", [("Mus musculus", "NCBITaxon:10090")]),
        ("species", "rodent", [("Mus musculus", "NCBITaxon:10090")]),
        ("species", "not sure", []),
        ("regions", "V1", [("VISp", "MBA:385")]),
    ],
)
async def test_vocabularies(serve, vocabulary, text, first):
    async with serve() as client:
        found = await call(client, "search_vocabulary", vocabulary=vocabulary, text=text)
    assert [(term["value"], term["identifier"]) for term in found["terms"][:1]] == first


async def test_a_long_listing_comes_in_pages_that_miss_nothing(serve):
    board = Board(Sessions().store)
    made = [board.task_create("ada", f"Task {number}", "x" * 5000).id for number in range(20)]
    seen = []
    async with serve() as client:
        assert (await call(client, "task_list"))["left_off"] == ["tasks: the last 14 of 20 items"]
        while tasks := (await call(client, "task_list", offset=len(seen)))["tasks"]:
            seen += [task["id"] for task in tasks]
    assert seen == made


def test_a_shortened_report_keeps_its_counts():
    issue = Issue(severity="info", message="x" * 50_000, location="/", check_name="check")
    report = Validated(
        nwb_file_path="a.nwb",
        overall_status="passed",
        issue_count={"info": 500},
        issues=[issue] * 500,
        metadata_completeness_score=1,
        best_practices_score=0,
        summary="",
    ).fitted()
    assert len(report.to_json()) <= MOST_CHARACTERS
    assert report.issue_count == {"info": 500}
    assert report.left_off == [
        "issues: the last 497 of 500 items",
        "issues.message: all after 10000 characters",
    ]


async def test_long_messages_arrive_whole_and_once(serve):
    texts = [str(number) * 10_000 for number in range(6)]
    async with serve() as client:
        for text in texts:
            await call(client, "send_message", sender="ada", to="charles", text=text)
        messages = (await call(client, "read_inbox", sender="charles"))["messages"]
        assert [(each["sender"], each["text"]) for each in messages] == [("ada", text) for text in texts]
        assert (await call(client, "read_inbox", sender="charles"))["messages"] == []


async def test_two_clients_claim_a_task_and_one_wins(serve):
    async with serve() as one, serve() as other:
        for _ in range(5):
            task_id = (await call(one, "task_create", sender="mary", subject="Convert day 1"))["id"]
            claim = {"task_id": task_id, "status": "in_progress"}
            replies = await asyncio.gather(
                one.call_tool("task_update", claim | {"sender": "ada"}),
                other.call_tool("task_update", claim | {"sender": "charles"}),
            )
            won, lost = sorted(replies, key=lambda reply: reply.is_error)
            assert not won.is_error and "task_claimed" in lost.content[0].text
            assert (await call(other, "task_get", task_id=task_id))["owner"] == won.structured_content[
                "owner"
            ]
        later = await call(one, "task_create", sender="mary", subject="Upload", blocked_by=[task_id])
        text = await refusal(one, "task_update", sender="mary", task_id=later["id"], status="completed")
        assert "task_blocked" in text


async def test_questions_outside_the_roots_are_hidden(serve, demo, out, tmp_path):
    sessions = Sessions()
    await sessions.agents.send(Open(path=demo, output_dir=out))
    [task] = Board(sessions.store).task_list()
    async with serve() as client:
        assert (await call(client, "task_list"))["total"] == 1
    async with serve(tmp_path / "other") as client:
        assert (await call(client, "task_list"))["total"] == 0
        assert (await call(client, "list_sessions"))["total"] == 0
        unknown = (await refusal(client, "task_get", task_id="absent")).replace("absent", task.id)
        assert await refusal(client, "task_get", task_id=task.id) == unknown
        assert "unknown_task" in await refusal(
            client, "task_update", sender="ada", task_id=task.id, owner="ada"
        )
        text = await refusal(client, "task_create", sender="ada", subject="Later", blocked_by=[task.id])
        assert "unknown_task" in text
