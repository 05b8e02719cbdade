"""Packing and restoring in this process, and all that a folder holds."""

import shutil
from pathlib import Path

from nwbtui.sessions.pack import pack_here, restore_here
from tests.running import convert_here
from tests.systems import WINDOWS, let_go


def contents_of(folder):
    """Each path's bytes or link, with its time and mode."""
    found = {}
    for path in [folder, *folder.rglob("*")]:
        held = path.readlink() if path.is_symlink() else path.read_bytes() if path.is_file() else None
        found[path.relative_to(folder).as_posix()] = held, path.lstat().st_mtime_ns, path.lstat().st_mode
    return found


def converted(source, out):
    result = convert_here(source, out, timezone="UTC")
    assert result.nwb_file_path, result.summary
    return Path(result.nwb_file_path)


def restored(nwb, folder, stream=None, rest=None):
    return restore_here(nwb, folder, stream, rest)


def delete(source):
    """Windows deletes no file that is read-only."""
    let_go()
    for path in source.rglob("*") if WINDOWS else ():
        path.chmod(0o700)
    shutil.rmtree(source)


def round_trip(source, out):
    """Deletes `source`, and gives what `pack` said."""
    before, nwb = contents_of(source), converted(source, out)
    packed = pack_here(nwb, None)
    assert contents_of(source) == before
    delete(source)
    assert restored(Path(packed.nwb_files[-1]), source).problems == []
    assert contents_of(source) == before
    return packed
