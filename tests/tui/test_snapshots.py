"""The main states at both sizes. Sessions are put in the store ready-made, so no time or speed varies."""

import os
from pathlib import Path

import pytest

from nwbtui.agents.conversation.survey import scan
from nwbtui.core.chat import Step, Tokens
from nwbtui.core.evidence import Claim
from nwbtui.core.outputs import stamp_of
from nwbtui.core.progress import Progress
from nwbtui.core.public_json import Failure, Question, Receipt, ReceiptEntry, Value
from nwbtui.core.session import SavedReport, Session
from nwbtui.core.work import Output
from tests.tui.reviews import fixed_review

AGE = Question(field="age", prompt="How old was m12? An age or a birth date will do.")
SEX = Question(field="sex", prompt="What sex was m12?", choices=["female", "male", "unknown"])
METADATA = {
    "subject_id": Value(value="m12", confidence="high", source="notes.md:2", quote="Animal: [b]m12"),
    "species": Value(value="Mus musculus", confidence="high", source="notes.md:3", quote="Species: mouse"),
    "session_start_time": Value(value="2024-03-05T14:30:00+01:00", confidence="high", source="header"),
    "experimenter": Value(value=["Lastname, Firstname"], confidence="medium", source="user"),
}
RECEIPT = Receipt(
    holds_all_data=False,
    statement="The NWB file does not hold all of the data. Keep the original.",
    losses=["The last 2 s of continuous.dat are missing."],
    files=[
        ReceiptEntry(path="recording1/continuous.dat", fate="converted"),
        ReceiptEntry(path="notes.md", fate="metadata"),
        ReceiptEntry(path="video.avi", fate="not_converted", reason="video is not read", left_behind=True),
    ],
)


def opened(rig, **state):
    dataset = next(scan(rig.folder))
    session = Session(
        id="one", dataset=dataset, output_dir=str(rig.output), name="m12", metadata=METADATA, **state
    )
    rig.store.save(session)
    rig.store.post("one", "conversation", "Open Ephys, 4 channels.\nFrom notes.md: subject id m12.")
    return session


def converting(rig):
    rig.store.leases.grant("one", os.getpid())
    progress = Progress(
        phase="writing", done_bytes=26 * 10**9, total_bytes=42 * 10**9, bytes_per_second=310e6
    )
    rig.store.leases.beat("one", progress)
    opened(rig, stage="converting", questions=[SEX])
    rig.store.post("one", "conversation", AGE.prompt, asks=True)
    rig.store.post("one", "user", "8 weeks")
    rig.store.post("one", "conversation", "Understood: age 56 days.")
    rig.store.post("one", "conversation", SEX.prompt, asks=True)


def drafted(rig):
    converting(rig)
    with rig.store.edit("one") as session:
        session.draft = [Claim(field="recording_location", value="[b]CA1", source="model")]
        session.tokens = Tokens(sent=1200, received=85)


def finished(rig, labels=("",)):
    rig.output.mkdir()
    outputs = [
        Output(label=label, path=str(rig.output / f"m12{label}.nwb"), verified=True, status="failed")
        for label in labels
    ]
    for output in outputs:
        Path(output.path).touch()
        output.stamp = stamp_of(Path(output.path))
        report = SavedReport(
            nwb_file_path=output.path,
            overall_status="failed",
            issue_count={"critical": 1, "warning": 3, "info": 1},
            issues=fixed_review(output.path).report.issues,
            metadata_completeness_score=0.4,
            best_practices_score=0.74,
            summary="One issue is critical.",
        )
        output.report_path.write_text(report.to_json())
    opened(
        rig, stage="completed", outputs=outputs, receipt=RECEIPT, finished_revision=0, written_fingerprint=""
    )
    rig.store.post("one", "evaluation", "The file is verified. One issue is critical.")
    for agent, action in (("conversation", "Open"), ("conversion", "Write"), ("evaluation", "Evaluate")):
        rig.store.record(
            "one", Step(at="2024-03-05T15:00:00", agent=agent, action=action, outcome="done", seconds=2)
        )


def two_files(rig):
    finished(rig, ("_experiment1", "_experiment2"))


def failed(rig):
    failure = Failure(code="disk_full", message="Cannot write ~/NWB/m12.nwb: the disk is full.")
    opened(rig, stage="failed", error=failure)
    rig.store.post("one", "conversion", f"{failure.message}\n• Free some space on that disk.")


STATES = {
    "browser": (None, []),
    "help": (None, ["f1"]),
    "question": (converting, ["f3"]),
    "draft": (drafted, ["f3", "slash", "s"]),
    "metadata": (converting, ["f4"]),
    "validation": (finished, ["f5", "n", "n", "right", "down"]),
    "two_files": (two_files, ["f5"]),
    "receipt_light": (finished, ["f6", "t"]),
    "history": (finished, ["f7"]),
    "failed": (failed, []),
}


SMALL, LARGE = (80, 24), (120, 36)
# The large layout shows several panes at once, so it needs fewer pictures.
SCREENS = [
    *((state, SMALL) for state in STATES),
    *((state, LARGE) for state in ("browser", "draft", "validation", "receipt_light")),
]


@pytest.mark.parametrize(("state", "size"), SCREENS, ids=[f"{state}-{w}x{h}" for state, (w, h) in SCREENS])
def test_screen(snap_compare, rig, fixed_reviews, state, size):
    prepare, presses = STATES[state]
    rig.record("m12")
    rig.record("m14 [red]")
    if prepare:
        prepare(rig)

    async def settle(pilot):
        await pilot.pause()
        if prepare in (converting, drafted, failed):
            await rig.see(pilot.app, "Inbox (1)")
            await pilot.press("escape")
        await rig.see(pilot.app, "2 recordings · ", "model: off", *(["From notes.md"] if prepare else []))
        pilot.app.screen.query_one("Input").cursor_blink = False
        await pilot.pause()
        for key in presses:
            await pilot.press(key)
            await pilot.pause()
        await rig.until(lambda: not any(each.group == "read" for each in pilot.app.workers))
        await rig.see(pilot.app, gone=["checking…"])

    assert snap_compare(rig.app(), terminal_size=size, run_before=settle)
