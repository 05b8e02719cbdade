"""A small lab as each release saved it. `python -m tests.promises.saving` adds this release's.

A release's folder is never edited: a change that cannot open it breaks a real lab too.
An NWB file records where its sources lay, so saving needs the right to make the folder /data/example-lab.
"""

import asyncio
import json
import os
import re
import shutil
import socket
import sqlite3
import sys
import tarfile
from contextlib import closing, contextmanager
from pathlib import Path

from nwbtui import __version__
from nwbtui.core.settings import save_settings
from nwbtui.recordings.demo import write_demo
from nwbtui.sessions.sessions import Sessions
from nwbtui.tasks.board import Board
from tests.promises import saving_session
from tests.promises.in_process import document, working_in

SAVED = Path(__file__).parent / "saved"
RELEASES = sorted(SAVED.glob("*.*"))
ROOT = "/data/example-lab"
MODIFIED = 1_710_000_000
RECORDING, NWB = "rig/day1", "nwb/day1.nwb"
TEXTS = {
    "settings.toml": "home/settings.toml",
    "rules.yaml": "home/rules.yaml",
    "library.yaml": "library.yaml",
    "report.json": "nwb/day1.report.json",
    "review.json": "nwb/.day1.nwb.review.json",
}
SETTINGS = {
    "version": 1,
    "timezone": "Europe/Berlin",
    "lab": "Example Lab",
    "institution": "Example University",
    "compression": "small",
    "theme": "light",
    "ascii": True,
    "path_patterns": ["{subject_id}/sessions/{session_id}"],
    "keys": {"convert": "g,ctrl+b"},
    "model": {
        "provider": "none",
        "name": "example",
        "base_url": "http://localhost:11434/v1",
        "api": "chat",
        "temperature": 0.5,
        "top_p": 0.9,
        "max_tokens": 1000,
        "deadline_seconds": 30,
    },
    "limits": {
        "cores": 1,
        "megabytes_per_second": 500,
        "reserve_gigabytes": 0,
        "low_priority": False,
        "pause_while_recording": False,
    },
    "watch": {
        "settle_seconds": 5,
        "patience_seconds": 50,
        "jobs": 2,
        "poll": True,
        "poll_seconds": 3,
        "hook": ["tell-the-lab", "rig2"],
        "hook_seconds": 9,
    },
}
RULES = r"""version: 1
rules:
  - name: colony id
    field: subject_id
    required: true
    pattern: 'M\d{4}'
    severity: warning
    message: Use the id on the cage card.
  - name: our species
    field: species
    allowed: [rat]
    severity: info
  - name: aged
    field: age
    range: {min: 6 months, max: 2 years}
  - name: full rate
    path: /acquisition/ElectricalSeries*/starting_time/rate
    range: {min: 40000}
"""


def lay_out(folder, places, root):
    """Put the files that `folder` keeps under `root`, and each of its texts in its place."""
    with tarfile.open(folder / "files.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        archive.extractall(root)
    for name, place in places.items():
        (root / place).parent.mkdir(exist_ok=True)
        (root / place).write_text(_moved((folder / name).read_text("utf-8"), ROOT, root), "utf-8")


def restore(release, root):
    """Lay a release's lab out under `root`."""
    lay_out(release, TEXTS, root)
    with closing(sqlite3.connect(root / "home/store.sqlite")) as store:
        store.executescript(_moved((release / "store.sql").read_text("utf-8"), ROOT, root))


def _moved(text, old, new):
    """Paths are spelt as this system spells them, within quotes. The store's keys hold paths too, as hexadecimal."""

    def spelt(path):
        return json.dumps(str(new) + path[1].replace("/", os.sep), ensure_ascii=False)[1:-1]

    def key(blob):
        moved = bytes.fromhex(blob[1]).replace(b"/", os.sep.encode())
        return f"X'{moved.replace(os.fsencode(Path(old)), os.fsencode(new)).hex()}'"

    return re.sub(r"X'(2F[0-9A-F]+)'", key, re.sub(rf"{re.escape(old)}([^\"'\n]*)", spelt, text))


def _work_a_day(root):
    recording = write_demo(root / RECORDING, channels=2, seconds=0.1)
    for path in recording.rglob("*"):
        os.utime(path, (MODIFIED, MODIFIED))
    save_settings(SETTINGS | {"output_dir": str(root / "nwb")})
    (root / TEXTS["rules.yaml"]).write_text(RULES, "utf-8")
    session_id = document("convert", recording, status=3)["session_id"]
    sessions = Sessions()

    async def answer():
        await sessions.say(session_id, "8 weeks")
        async for _ in sessions.follow(session_id):
            pass

    asyncio.run(answer())
    document("fix", NWB, "--set", "experimenter=Lastname, Firstname", "--location", "0=VISp")
    document("fix", NWB, "--waive", "lab_rule:colony id=From another colony")
    document("library", "set", "person", "Lastname, Firstname", "aliases=FL")
    document("library", "set", "lab", "Example Lab", "institution=Example University")
    document("library", "set", "protocol", "Head plate", "surgery=Titanium plate over left V1")
    document(
        "library", "set", "subject", "007", "species=rat", "age=P60 on 2024-03-05", "protocols=Head plate"
    )
    document("library", "export", TEXTS["library.yaml"])
    board = Board(sessions.store)
    board.send_message("assistant", "user", "Day 1 is converted.")
    first = board.task_create("assistant", "Check the probe map", "Against the rig's log.", owner="user")
    board.task_create("user", "Upload day 1", blocked_by=[first.id])
    sessions.store.close()


def _texts_of_a_day(root):
    with closing(sqlite3.connect(root / "home/store.sqlite")) as store:
        (version,) = store.execute("PRAGMA user_version").fetchone()
        dump = "\n".join([*store.iterdump(), f"PRAGMA user_version = {version};", ""])
    return {name: (root / place).read_text("utf-8") for name, place in TEXTS.items()} | {"store.sql": dump}


def _save(root, places, texts, folder):
    files = [root / place for place in places if (root / place).is_file()]
    # Sessions know a file by its size and time, and an archive keeps only whole seconds.
    for path in files:
        written = str(path.stat().st_mtime_ns)
        texts = {name: text.replace(written, f"{MODIFIED * 10**9}") for name, text in texts.items()}
    contents = [*(path.read_bytes() for path in files), *(text.encode() for text in texts.values())]
    for private in (sys.prefix, f"{Path.home()}/", f"'{socket.gethostname()}'"):
        assert not any(private.encode() in content for content in contents), private

    def anonymous(entry):
        entry.mtime, entry.uid, entry.gid, entry.uname, entry.gname = MODIFIED, 0, 0, "", ""
        return entry

    folder.mkdir(parents=True)
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
    with tarfile.open(folder / "files.tar.xz", "w:xz") as archive:
        for place in places:
            archive.add(root / place, place, filter=anonymous)


@contextmanager
def _empty_lab():
    (root := Path(ROOT)).mkdir(parents=True)
    try:
        with working_in(root):
            yield root
    finally:
        shutil.rmtree(root)


if __name__ == "__main__":
    if (release := SAVED / __version__).exists():
        sys.exit(f"{release} is already there, and a release's files are never replaced.")
    with _empty_lab() as lab:
        _work_a_day(lab)
        _save(lab, (RECORDING, NWB), _texts_of_a_day(lab), release)
    with _empty_lab() as lab:
        _save(lab, saving_session.FILES, saving_session.work_a_session(lab, MODIFIED), release / "session")
