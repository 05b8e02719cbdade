"""One recording in a shared folder, and what must be true of it after any fault."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.outputs import report_path_of, rest_path_of, stamp_of
from nwbtui.nwb.check.verify import verify
from nwbtui.recordings.demo import write_demo
from nwbtui.sessions.pack import restore_here
from tests.dandi.loopback_archive import LoopbackArchive
from tests.running import state_of

CHANNELS = 4


def contents_of(folder: Path) -> dict[Path, tuple[str, int]]:
    return {path.relative_to(folder): state for path, state in state_of(folder).items()}


class Recording:
    """The checks read copies, since opening a file would finish an edit that the next command should find."""

    def __init__(self, root: Path, shared: Path, archive: LoopbackArchive, seed: int) -> None:
        self.random, self.archive, self.dandiset = (
            np.random.default_rng(seed),
            archive,
            archive.add_dandiset("Ours"),
        )
        self.folder = write_demo(root / "day1", channels=CHANNELS, seconds=self.random.uniform(1, 2))
        # No reader takes this file, so no receipt may say that all of the data is held.
        (self.folder / "eye.xyz").write_bytes(self.random.bytes(50_000))
        self.nwb, self.restored, self.copies = (
            shared / "nwb" / "day1.nwb",
            shared / "restored",
            root / "copies",
        )
        self.sources = contents_of(self.folder)
        self.batches: list[dict[Path, np.ndarray]] = []
        self.held: set[Path] = set()
        self.packed: dict[Path, tuple[str, int]] | None = None
        self.checked: object = None
        self.existed = False
        self.sessions: dict[int, str] = {}

    def arrive(self) -> list[Path]:
        """Two tables of events come into the recording's folder, to be added by one command."""
        batch = {}
        for name in ("licks", "tones"):
            path = self.folder / f"{name}{len(self.batches)}.csv"
            batch[path] = np.sort(self.random.choice(1000, 200, replace=False)) / 1000
            path.write_text("time_s\n" + "".join(f"{each}\n" for each in batch[path]))
        self.batches.append(batch)
        self.sources = contents_of(self.folder) | self.sources
        return list(batch)

    def problems(self) -> Iterator[str]:
        if contents_of(self.folder) != self.sources:
            yield "a source changed"
        if (stamps := {path: stamp_of(path) for path in self.nwb.parent.glob("*")}) != self.checked:
            self.checked = stamps
            yield from self._output_problems()
        for path, state in contents_of(self.restored).items():
            if not path.parts[0].startswith(".nwbtui-restore-") and state != self.sources.get(path):
                yield f"{path} is restored wrongly"
        sent = self.archive.files(self.dandiset)
        if len(sent) > 1:
            yield f"the archive has it twice: {list(sent)}"

    def _output_problems(self) -> Iterator[str]:
        if others := set(self.nwb.parent.glob("*.nwb")) - {self.nwb}:
            yield f"there is a second NWB file: {others}"
        if not self.nwb.exists():
            yield from ["the NWB file has gone"] * self.existed
            return
        shutil.rmtree(self.copies, ignore_errors=True)
        self.existed, copy = True, shutil.copytree(self.nwb.parent, self.copies) / self.nwb.name
        if wrong := verify(copy, self.folder).problems:
            yield f"the NWB file is false: {wrong}"
            return
        with h5py.File(copy) as file:
            (samples,) = (each["data"][:] for each in file["acquisition"].values() if "electrodes" in each)
            tables = [each["timestamp"][:] for each in file["events"].values()]
        if samples.tobytes() != next(self.folder.rglob("continuous.dat")).read_bytes():
            yield "the NWB file has other samples"
        for batch in self.batches:
            counts = {sum(np.array_equal(times, each) for each in tables) for times in batch.values()}
            if counts == {1}:
                self.held |= set(batch)
            elif counts != {0} or self.held & set(batch):
                yield f"added tables are lost, doubled or in part: {counts}"
        if report_path_of(copy).exists():
            yield from self._receipt_problems(json.loads(report_path_of(copy).read_bytes()).get("receipt"))
        self.packed = None
        if rest_path_of(copy).exists():
            try:
                yield from restore_here(copy, self.copies / "back", None, None).problems
            except NwbtuiError as error:
                yield f"the zip is false: {error}"
            self.packed = contents_of(self.copies / "back")
            if not self.packed.items() <= self.sources.items():
                yield "the zip gives other files back"

    def _receipt_problems(self, receipt: dict[str, Any] | None) -> Iterator[str]:
        if not receipt:
            return
        if receipt["holds_all_data"]:
            yield "a receipt says that all of the data is held"
        lacking = {str(path) for batch in self.batches for path in batch if path not in self.held}
        if any(each["path"] in lacking and not each["left_behind"] for each in receipt["files"]):
            yield "a receipt counts a table that the file lacks"

    @property
    def is_sent(self) -> bool:
        return list(self.archive.files(self.dandiset).values()) == [self.nwb.read_bytes()]

    def claim_problems(self, account: int, results: list[dict[str, Any]]) -> Iterator[str]:
        """`results` are what `nwbtui sessions` tells that account."""
        ids = [each["session_id"] for each in results]
        if (ids or account in self.sessions) and ids != [self.sessions.setdefault(account, "".join(ids))]:
            yield f"a session was lost or doubled: {ids}"
        for result in results:
            if result["verified"] and not self.nwb.exists():
                yield "a file that is not there is called verified"
            if result["may_delete"] and self.packed != self.sources:
                yield "the original is said to be free to go, and the pack does not give it back"
            if result["sent"] and not self.is_sent:
                yield "the file is said to be sent, and the archive does not have it"
            yield from self._receipt_problems(result["receipt"])

    def is_done(self, job: str) -> bool:
        if job == "add":
            return self.held >= set(self.batches[-1])
        if job == "pack":
            return self.packed == self.sources
        if job == "restore":
            return contents_of(self.restored).items() >= self.sources.items()
        return self.is_sent if job == "upload" else self.nwb.exists() and report_path_of(self.nwb).exists()
