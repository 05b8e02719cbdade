from nwbtui.agents.requests import Open
from nwbtui.sessions.sessions import Sessions
from nwbtui.tasks.board import Board


async def test_messages_and_tasks_are_listed_beside_a_question_and_acted_on(rig):
    await Sessions().agents.send(Open(path=rig.record("m12"), output_dir=rig.output))
    board = Board(rig.store)
    (asked,) = board.task_list()
    board.task_update("sorter", asked.id, owner="sorter")
    board.send_message("[b]lims", "user", "Is [red]m12[/] yours?")
    board.send_message("sorter", "all", "The disk is nearly full")
    board.send_message("sorter", "lims", "Not for the screen")
    label = board.task_create("sorter", "Label the drive", owner="user")
    board.task_create("sorter", "Upload m12", blocked_by=[label.id])
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "Inbox (5)", "sorter has claimed", "Is [red]m12[/] yours?", "Upload m12")
        await rig.until(lambda: [rig.text(app).count(each) for each in ("? question", "○ task")] == [1, 2])
        assert "Not for the screen" not in rig.text(app)
        await pilot.press("down", "r", "escape")
        await rig.see(app, "r replies")
        await pilot.press("r", *"qrd")
        await rig.see(app, "Enter sends to [b]lims", "qrd")
        await pilot.press("enter")
        await rig.see(app, "Inbox (4)", "to everyone")
        await pilot.press("d")
        await rig.see(app, "Inbox (3)", "d completes")
        await pilot.press("down")
        await rig.see(app, "Waits for: Label the drive", gone=["d completes"])
        await pilot.press("up", "d")
        await rig.see(app, "Inbox (2)", gone=["Label the drive"])
    assert [(each.sender, each.text) for each in board.read_inbox("[b]lims")][1:] == [("user", "qrd")]
    assert (board.read_inbox("user"), board.task_get(label.id).status) == ([], "completed")


async def test_one_answer_goes_to_every_session_with_that_question(rig, silent):
    for name in ("day1", "day2"):
        await Sessions().agents.send(Open(path=rig.record(name), output_dir=rig.output))
    app = rig.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await rig.see(app, "Inbox (3)", "2 sessions", "When was demo-01 born?", "r answers them all")
        await pilot.press("enter")
        await rig.type(pilot, "5 Jan 2024")
        await rig.see(app, "Nothing is waiting for you.")
    assert [each.metadata["age"].value for each in rig.store.sessions()] == ["P60D", "P60D"]
