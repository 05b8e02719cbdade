import subprocess
import sys

import pytest

from nwbtui.agents.requests import Open, Say, SetValues
from nwbtui.core.errors import NwbtuiError
from nwbtui.sessions.sessions import Sessions
from nwbtui.store.store import Store
from nwbtui.tasks.board import Board


@pytest.fixture
def board():
    return Board(Store())


def refusal(call, *arguments, **options):
    with pytest.raises(NwbtuiError) as caught:
        call(*arguments, **options)
    return caught.value.failure.code


def texts(messages):
    return [message.text for message in messages]


def together(names, code):
    """What each process printed. None begins until all are ready."""
    ready = (
        "import sys\nfrom nwbtui.tasks.board import Board, NwbtuiError, Store\n"
        "board, me = Board(Store()), sys.argv[1]\nprint(flush=True)\ninput()\n"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", ready + code, name], **pipes) for name in names]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    said = [process.communicate()[0].splitlines() for process in processes]
    assert [process.returncode for process in processes] == [0] * len(names)
    return said


def test_each_reader_has_its_own_messages_and_marks(board):
    board.send_message("a", "B", "'; DROP TABLE messages; --\x1b")
    board.send_message("a", "all", "to all")
    assert texts(board.read_inbox("b", limit=1)) == ["'; DROP TABLE messages; --\ufffd"]
    assert [each.read for each in board.read_inbox("b", False, mark_read=False)] == [True, False]
    assert texts(board.read_inbox("b", False, mark_read=False, limit=1)) == ["to all"]
    assert [texts(board.read_inbox(name)) for name in "bbca"] == [["to all"], [], ["to all"], []]


def test_eight_processes_sending_at_once_lose_nothing(board):
    together("abcdefgh", "for number in range(100): board.send_message(me, 'z', str(number))")
    messages = board.read_inbox("z", limit=1000)
    for name in "abcdefgh":
        assert [int(each.text) for each in messages if each.sender == name] == list(range(100))


def test_of_two_processes_that_claim_a_task_one_wins_and_the_other_is_told_who(board):
    ids = [board.task_create("a", f"Task {number}").id for number in range(30)]
    said = together(
        "ab",
        f"for task in {ids}:\n    try: board.task_update(me, task, owner=me); print('won')\n"
        "    except NwbtuiError as error: print(error)",
    )
    for task, *answers in zip(board.task_list(), *said, strict=True):
        expected = ["won", f"Task {task.id} is claimed by {task.owner}."]
        assert answers == (expected if task.owner == "a" else expected[::-1])


def test_a_claim_holds_until_its_owner_or_creator_releases_it(board):
    task = board.task_create("a", "Convert").id
    assert board.task_update("b", task, status="in_progress").owner == "b"
    assert refusal(board.task_update, "c", task, owner="") == "task_claimed"
    assert refusal(board.task_update, "a", task, status="completed") == "task_claimed"
    assert (len(board.task_list(owner="B")), board.task_list(owner="")) == (1, [])
    released = board.task_update("a", task, owner="")
    assert (released.owner, released.status) == (None, "pending")


def test_a_blocked_task_waits_and_no_cycle_is_made(board):
    first = board.task_create("a", "Convert").id
    second = board.task_create("a", "Review", blocked_by=[first]).id
    third = board.task_create("a", "Upload", blocked_by=[second]).id
    before = board.task_list()
    assert [task.blocks for task in before] == [[second], [third], []]
    for status in ("in_progress", "completed"):
        assert refusal(board.task_update, "b", second, status=status, owner="b") == "task_blocked"
    for blocker in (first, third):
        assert refusal(board.task_update, "a", first, add_blocked_by=[blocker]) == "task_cycle"
    assert refusal(board.task_create, "a", "Lost", blocked_by=["none\udc80"]) == "unknown_task"
    assert board.task_list() == before
    board.task_update("a", first, status="cancelled")
    assert board.task_update("b", second, status="in_progress").waiting_for == []
    assert board.task_update("b", third, status="completed", remove_blocked_by=[second]).blocked_by == []
    assert [task.id for task in board.task_list(open_only=True)] == [second]


def test_limits_and_reserved_names(board, monkeypatch):
    for arguments in (("a", "b", "x" * 10_001), ("a", "b", " "), ("All", "b", "x"), ("a", "b" * 65, "x")):
        assert refusal(board.send_message, *arguments) == "bad_value"
    assert refusal(board.task_create, "a", "x" * 201) == "bad_value"
    assert refusal(board.task_create, "a", "x", blocked_by=list(map(str, range(101)))) == "bad_value"
    assert refusal(board.read_inbox, "a", limit=0) == refusal(board.task_list, status="done") == "bad_value"
    monkeypatch.setattr("nwbtui.tasks.board.MOST_OPEN_TASKS", 1)
    board.task_create("a", "x" * 200, "x" * 10_000)
    assert refusal(board.task_create, "a", "One more") == "too_many_tasks"


async def test_a_question_is_a_task_that_only_its_answer_completes(board, demo, out):
    send = Sessions().agents.send
    session = await send(Open(path=demo, output_dir=out))
    (asked,) = board.task_list()
    assert (asked.question.field, asked.session_id, asked.dataset_path) == ("age", session.id, str(demo))
    upload = board.task_create("a", "Upload", blocked_by=[asked.id]).id
    board.task_update("b", asked.id, status="in_progress")
    for status in ("completed", "cancelled"):
        assert refusal(board.task_update, "b", asked.id, status=status) == "task_is_question"
    assert refusal(board.task_update, "a", upload, status="in_progress") == "task_blocked"
    assert Board(Store()).task_get(asked.id).status == "in_progress"

    await send(SetValues(session_id=session.id, values={"age": "8 weeks"}))
    assert (board.task_get(asked.id).status, board.task_get(upload).waiting_for) == ("completed", [])
    assert refusal(board.task_update, "b", asked.id, status="pending") == "task_is_question"
    for words, status in (("undo", "pending"), ("skip", "cancelled")):
        await send(Say(session_id=session.id, text=words))
        assert board.task_get(asked.id).status == status


def test_a_rebuild_salvages_messages_marks_and_tasks(home):
    store = Store()
    board = Board(store)
    for text in ("read", "unread"):
        board.send_message("a", "b", text)
    board.read_inbox("b", limit=1)
    board.task_create("a", "Review", owner="b", blocked_by=[board.task_create("a", "Convert").id])
    tasks = board.task_list()
    store.close()
    with (home / "store.sqlite").open("r+b") as file:
        file.write(b"?" * 100)
    board = Board(store := Store())
    assert (texts(board.read_inbox("b")), board.task_list()) == (["unread"], tasks)
    assert "2 messages and 2 tasks" in store.incidents()[0].cause
