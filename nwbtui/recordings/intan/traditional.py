"""Traditional files, which have a header and blocks, and which the software splits by time."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.text import count
from nwbtui.recordings.intan.blocks import BlockRows, Field, fields_of
from nwbtui.recordings.intan.header import Header, read_header
from nwbtui.recordings.intan.stored import Stamp, Stored, Stream, stamp_in, wrapped
from nwbtui.recordings.listing import natural, size_of
from nwbtui.recordings.model import Rows
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.rows import columns_of, joined, read_into

# A name is to the second, and is made a little after its first sample.
_NAME_SLACK_SECONDS = 5
_MOST_DRIFT = 2e-4
# The writer reads these in one go. Stimulation is apart because it must be decoded.
_TOGETHER = ("amplifier", "dc", "adc", "dac", "digital_in", "digital_out")


@dataclass
class Piece:
    """One file, with a `header` or an `error`. Its counters go from `first` up to `end`."""

    path: Path
    stamp: Stamp | None
    header: Header | None = None
    error: NwbtuiError | None = None
    block_bytes: int = 0
    blocks: int = 0
    spare: int = 0
    first: int = 0
    end: int = 0

    @classmethod
    def of(cls, path: Path) -> "Piece":
        stamp = stamp_in(path.stem)
        try:
            header = read_header(path)
            block_bytes = max(field.end for field in fields_of(header).values())
            blocks, spare = divmod(max(size_of(path) - header.size, 0), block_bytes)
            piece = cls(path, stamp, header, None, block_bytes, blocks, spare)
            if blocks:
                last = header.size + (blocks - 1) * block_bytes + 4 * (header.block - 1)
                piece.first = read_into(path, header.size, np.empty(1, "<i4")).item()
                piece.end = read_into(path, last, np.empty(1, "<i4")).item() + 1
        except NwbtuiError as error:
            return cls(path, stamp, error=error)
        return piece


def recordings_among(paths: Iterable[Path]) -> list[list[Piece]]:
    """The files of each recording, in time order."""

    def order(piece: Piece) -> tuple[object, ...]:
        base, moment = (piece.stamp.base, piece.stamp.moment) if piece.stamp else ("", datetime.min)
        return piece.path.suffix.lower(), base, moment, natural(piece.path.name)

    pieces = sorted(map(Piece.of, paths), key=order)
    recordings: list[list[Piece]] = []
    latest: tuple[Piece, int] | None = None
    for piece in pieces:
        if latest and _follows(latest[0], piece):
            # Any unusable files between the two belong with them.
            between = [each for recording in recordings[latest[1] + 1 :] for each in recording]
            del recordings[latest[1] + 1 :]
            recordings[-1] += [*between, piece]
        else:
            recordings.append([piece])
        if piece.blocks:
            latest = piece, len(recordings) - 1
    return recordings


def _follows(earlier: Piece, later: Piece) -> bool:
    """The counters run on; or they leap as far as the names do. A new recording counts from 0 or less."""
    assert earlier.header
    if later.header and not later.header.runs_on_from(earlier.header):
        return False
    if later.blocks and later.first and not wrapped(later.first - earlier.end):
        return True
    if not earlier.stamp or not later.stamp or earlier.stamp.base != later.stamp.base:
        return False
    if later.blocks and (not later.first or wrapped(later.first - earlier.end) < 0):
        return False
    counted = wrapped((later.first if later.blocks else earlier.end) - earlier.first) / earlier.header.rate
    named = (later.stamp.moment - earlier.stamp.moment).total_seconds()
    slack = _NAME_SLACK_SECONDS + counted * _MOST_DRIFT
    return any(abs(named - counted - summer_time) <= slack for summer_time in (0, 3600 * bool(later.blocks)))


def open_traditional(pieces: list[Piece], ledger: Ledger) -> Stored:
    """Tells the ledger of the damage that sizes, and each file's first and last counters, show."""
    usable = [(piece, piece.header) for piece in pieces if piece.blocks and piece.header]
    if not usable:
        raise pieces[0].error or no_samples(pieces[0].path)
    for piece in pieces:
        _account_for(piece, ledger)
    header = usable[0][1]
    for (earlier, _), (later, _) in pairwise(usable):
        if (absent := wrapped(later.first - earlier.end)) > 0:
            ledger.lost(
                f"Between {earlier.path.name} and {later.path.name}, {count(absent, 'sample')} "
                f"({absent / header.rate:.6g} s) are missing: a file is absent or cut short."
            )
    _check_beginning(usable[0][0], header, ledger)

    def rows(*fields: Field) -> Rows:
        return joined([BlockRows(p.path, h.size, p.blocks, p.block_bytes, fields) for p, h in usable])

    fields = fields_of(header)
    counter, streams, column = rows(fields.pop("counter")), [], 0
    together = [field for kind, field in fields.items() if kind in _TOGETHER]
    shared = rows(*together) if together else counter
    for kind, field in fields.items():
        stream = Stream(kind, header.channels[kind], rows(field), header.block // field.samples)
        if kind in _TOGETHER:
            stream.scanned, stream.rows = (
                stream.rows,
                columns_of(shared, range(column, column + field.columns)),
            )
            stream.packed = kind.startswith("digital")
            column += field.columns
        streams.append(stream)
    headers = {piece.path: piece.header for piece in pieces if piece.header}
    return Stored(headers, counter.shape[0], counter, streams, [piece.path for piece in pieces])


def no_samples(path: Path) -> NwbtuiError:
    return NwbtuiError(
        "empty_recording",
        f"{path} has an Intan header and no samples.",
        [
            "If it came with .dat files, put it back beside them.",
            "If it is a copy, copy it again from the rig.",
        ],
    )


def _account_for(piece: Piece, ledger: Ledger) -> None:
    if piece.error:
        ledger.lost(f"{piece.path.name} is not converted. {piece.error}")
        ledger.left_behind(piece.path, str(piece.error))
    elif piece.spare:
        ledger.lost(
            f"{piece.path.name} is cut short, within a block. Its {count(piece.blocks, 'whole block')} "
            "are kept; the last block, and any that followed it, are missing."
        )
        ledger.left_behind(piece.path, f"ends with {count(piece.spare, 'byte')} of an unfinished block")
    elif piece.blocks:
        ledger.converted(piece.path)
    else:
        ledger.warn(f"{piece.path.name} has a header and no samples.")
        ledger.unfinished(f"{piece.path.name} has a header and no samples.")
        ledger.read_for_metadata(piece.path)


def _check_beginning(piece: Piece, header: Header, ledger: Ledger) -> None:
    """RHX names the folder after the first file, which proves that an absent one was once there."""
    if piece.first <= 0:
        return
    folder = stamp_in(piece.path.parent.name)
    told = f"{piece.path.name} begins {piece.first / header.rate:.6g} s into the acquisition"
    if folder and piece.stamp and folder.base == piece.stamp.base and folder.moment < piece.stamp.moment:
        ledger.lost(f"{told}, and the files before it are missing.")
    else:
        ledger.warn(f"{told}. Any earlier files are not here, or do not run on into it.")
        ledger.unfinished(f"{told}.")
