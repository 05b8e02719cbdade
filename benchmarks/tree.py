"""Time the validation tree on 10,000 issues: from a key's bytes to the redrawn screen, in a real terminal.

python benchmarks/tree.py

The app runs in a pseudo-terminal (so not on Windows), on a session whose saved report holds the issues.
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

import psutil
from terminal import DOWN, F5, LEFT, PAGE_DOWN, RIGHT, UP, app_on, press

ISSUES = 10_000
CHECKS = (
    ("critical", "check_data_orientation"),
    ("warning", "check_regular_timestamps"),
    ("warning", "check_missing_unit"),
    ("info", "check_description"),
)
KEYS = {
    "unfold, fold": [RIGHT, LEFT] * 5 + [RIGHT],
    "arrows, j, k": [DOWN, "j", "j", UP, "k", DOWN] * 5,
    "page": [PAGE_DOWN] * 10,
    "next, previous": ["n", "n", "b"] * 5,
    "filter": ["f"] * 10,
    "search": ["/", *"series12x", *"\x7f" * 9, "\r"] * 3,
}


def prepare(folder: Path) -> None:
    from nwbtui.agents.conversation.survey import scan
    from nwbtui.core.outputs import stamp_of
    from nwbtui.core.public_json import Issue
    from nwbtui.core.session import SavedReport, Session
    from nwbtui.core.work import Output
    from nwbtui.nwb.check.report import make_report
    from nwbtui.recordings.demo import write_demo
    from nwbtui.store.store import Store

    dataset = next(scan(write_demo(folder / "rig" / "m12", channels=4, seconds=0.2)))
    output = Output(label="", path=str(folder / "m12.nwb"), verified=True, status="failed")
    Path(output.path).touch()
    output.stamp = stamp_of(Path(output.path))
    issues = [
        Issue(severity=severity, check_name=check, location=f"/acquisition/series{n}", message=f"{check} {n}")
        for n in range(ISSUES // len(CHECKS))
        for severity, check in CHECKS
    ]
    report = make_report(Path(output.path), issues, {})
    output.report_path.write_text(SavedReport(**report.model_dump()).to_json())
    session = Session(
        id="one", dataset=dataset, output_dir=str(folder), name="m12", stage="completed", outputs=[output]
    )
    session.finished_revision, session.written_fingerprint = session.revision, session.fingerprint
    Store().save(session)


def cpu_ms(pid: int) -> float:
    """Unlike the time on the clock, this does not grow when the machine is busy. It moves in steps of 10."""
    return sum(psutil.Process(pid).cpu_times()[:2]) * 1000


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        os.environ.update(NWBTUI_HOME=str(folder / "home"))
        prepare(folder)
        with app_on(folder / "rig", folder) as (terminal, pid):
            press(terminal, "", quiet=3)
            drawn = press(terminal, F5, quiet=6)[1]
            if b"2,500" not in drawn:
                sys.exit("The tree did not appear.")
            for name, keys in KEYS.items():
                times, used = [], []
                for key in keys:
                    before = cpu_ms(pid)
                    took, drawn = press(terminal, key)
                    if drawn:
                        times.append(took)
                        used.append(cpu_ms(pid) - before)
                print(
                    f"{name:16} median {statistics.median(times):3.0f} ms  worst {max(times):3.0f} ms"
                    f"  worst CPU {max(used):3.0f} ms"
                )


if __name__ == "__main__":
    main()
