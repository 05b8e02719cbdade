"""Finding recordings by their content."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.shapes import Dataset
from nwbtui.recordings.formats import FORMATS
from nwbtui.recordings.ledger import Ledger
from nwbtui.recordings.listing import Listing, files_below, size_of
from nwbtui.recordings.model import Experiment, Format, Options, Survey


@dataclass(frozen=True)
class Found:
    path: Path
    format: Format

    def survey(self, options: Options) -> Survey:
        return self.format.survey(self.path, options)

    def load(self, options: Options, ledger: Ledger) -> list[Experiment]:
        return self.format.load(self.path, options, ledger)

    def files(self, survey: Survey | None) -> list[Path]:
        return survey.files if survey and survey.files is not None else list(files_below(self.path))

    def dataset(self, survey: Survey | None) -> Dataset:
        files = self.files(survey)
        dataset = Dataset(
            dataset_path=str(self.path),
            format=self.format.name,
            total_size_bytes=sum(map(size_of, files)),
            file_count=len(files),
        )
        if survey:
            dataset.channel_count = survey.channel_count
            dataset.sampling_rate_hz = survey.sampling_rate_hz
            dataset.duration_seconds = survey.duration_seconds
            dataset.problems = list(survey.problems)
        return dataset

    def describe(self) -> Dataset:
        """A recording that cannot be read is still listed, with the reason."""
        try:
            return self.dataset(self.survey({}))
        except NwbtuiError as error:
            return self.dataset(None).model_copy(update={"problems": [str(error)]})


def find_recordings(
    path: Path,
    on_unreadable: Callable[[NwbtuiError], None] = lambda error: None,
    stop: Callable[[], bool] = lambda: False,
) -> Iterator[Found]:
    """The recordings at or below `path`, as they are met; failing those, the one that `path` lies in."""
    path = _existing(path)
    any_found = False
    if path.is_dir():
        for found in _walk(Listing.of(path), on_unreadable, stop):
            any_found = True
            yield found
    if not any_found and not stop():
        for reader in FORMATS:
            if whole := reader.widen(path):
                yield Found(whole, reader)
                return


def find_one(path: Path, options: Options | None = None) -> Found:
    unread: list[NwbtuiError] = []
    found = list(find_recordings(path, unread.append))
    if len(found) == 1:
        return found[0]
    if found:
        names = ", ".join(os.path.relpath(each.path, path) for each in found[:5])
        raise NwbtuiError(
            "several_recordings",
            f"{path} holds {len(found)} recordings ({names}{', …' if len(found) > 5 else ''}).",
            ["Give the path of one of them.", "List them all with `nwbtui scan`."],
        )
    if unread:
        raise unread[0]
    raise NwbtuiError(
        "no_recording",
        f"There is no recording that nwbtui can read in {path}.",
        ["Give the folder that the acquisition software made.", "Run `nwbtui scan` on a folder above it."],
    )


def _existing(path: Path) -> Path:
    try:
        return path.expanduser().resolve(strict=True)
    except (OSError, RuntimeError, ValueError) as error:
        raise unreadable(path, error) from None


def _walk(
    top: Listing, on_unreadable: Callable[[NwbtuiError], None], stop: Callable[[], bool]
) -> Iterator[Found]:
    pending = [top.path]
    seen: set[Path] = set()
    while pending and not stop():
        folder = pending.pop().resolve()
        if folder in seen:
            continue
        seen.add(folder)
        try:
            listing = top if folder == top.path else Listing.of(folder)
            here = _recordings_in(listing)
        except NwbtuiError as error:
            on_unreadable(error)
            continue
        yield from here
        taken = {found.path for found in here}
        if folder not in taken:
            below = (folder / name for name in reversed(listing.folders) if not name.startswith("."))
            pending += [path for path in below if path not in taken]


def _recordings_in(listing: Listing) -> list[Found]:
    """The first format to claim a path keeps it, and one that claims the folder keeps all that is in it."""
    found: dict[Path, Found] = {}
    for reader in FORMATS:
        for path in reader.find(listing):
            found.setdefault(path, Found(path, reader))
        if listing.path in found:
            break
    return list(found.values())
