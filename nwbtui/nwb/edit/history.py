"""The hidden file beside an NWB file that keeps its history of fixes and its waivers."""

import contextlib
from pathlib import Path

import h5py

from nwbtui.core.atomic_files import read_whole, write_whole
from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.core.public_json import Issue
from nwbtui.core.review import Record, Step, record_path
from nwbtui.nwb.edit.fields import texts_in
from nwbtui.nwb.edit.journal import recover
from nwbtui.nwb.edit.lock import exclusive


def read_record(path: Path) -> Record:
    """Refuses a record that is another program's, damaged or newer, so that it is never written over."""
    place = record_path(path)
    try:
        return Record.from_json(read_whole(place))
    except FileNotFoundError:
        return Record(format="nwbtui review", format_version=1)
    except OSError as error:
        raise unreadable(place, error) from None
    except ValueError:
        raise NwbtuiError(
            "bad_record",
            f"{place} is where the history of fixes goes, but this version of nwbtui did not write what is there.",
            ["Upgrade nwbtui.", "Or move that file away, then try again."],
        ) from None


def identifier_of(file: h5py.File) -> str:
    return "".join(texts_in(file["identifier"])) if "identifier" in file else ""


def record_for(path: Path, file: h5py.File) -> Record:
    """A new file under an old name keeps the waivers. Unless it was given the fixes, it starts a new history."""
    record, identifier = read_record(path), identifier_of(file)
    if record.identifier != identifier:
        if not identifier or record.successor != identifier:
            record.history = []
        record.identifier, record.successor, record.last = identifier, "", Step()
    return record


def with_waivers(path: Path, issues: list[Issue]) -> list[Issue]:
    with contextlib.suppress(NwbtuiError):
        waivers = {_key(issue): issue.waiver for issue in read_record(path).waived}
        for issue in issues:
            issue.waiver = waivers.get(_key(issue))
    return issues


def set_waivers(path: Path, issues: list[Issue]) -> None:
    """Each issue's waiver replaces the one on record; None lifts it."""
    recover(path)
    with exclusive(path, "rb"):
        record = read_record(path)
        waived = {_key(issue): issue for issue in [*record.waived, *issues]}
        record.waived = [issue for issue in waived.values() if issue.waiver]
        write_whole(record_path(path), record.to_json(indent=1).encode())


def _key(issue: Issue) -> tuple[str, str, str]:
    return issue.check_name, issue.location, issue.message
