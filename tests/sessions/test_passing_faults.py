"""A lock, or an --include that fails, leaves nothing lasting behind."""

import builtins
import contextlib
import errno
import io
import os
import traceback
from pathlib import Path

import pytest
from click.testing import CliRunner

import nwbtui
from nwbtui.agents.conversion import write
from nwbtui.agents.conversion.retries import PASSING
from nwbtui.cli.convert import convert
from nwbtui.core.errors import NwbtuiError, unreadable
from nwbtui.recordings.receipt import Ledger
from nwbtui.store.store import Store
from tests.formats.test_every_format import every_format, sample
from tests.rigs.catalogue import SAMPLES
from tests.running import SUBJECT, convert_here, read_nwb


@contextlib.contextmanager
def locked(path, number=errno.EACCES, when=lambda: True):
    """As Windows treats a file that another program holds: it is listed, and cannot be opened."""
    real = io.open

    def refusing(file, *arguments, **options):
        if isinstance(file, str | Path) and Path(file) == path and when():
            raise OSError(number, os.strerror(number), str(file))
        return real(file, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(io, "open", refusing)
        patch.setattr(builtins, "open", refusing)
        yield


def failure_of(*arguments, **options):
    try:
        return convert_here(*arguments, **options).error
    except NwbtuiError as error:
        return error.failure


@every_format
def test_no_file_is_written_while_any_file_of_the_recording_is_locked(name, tmp_path, out):
    truth = sample(name, tmp_path / "rig")
    clean = convert_here(truth.path, tmp_path / "clean", timezone="UTC")
    read = [Path(each.path) for each in clean.receipt.files if each.fate != "not_converted"]
    for index, path in enumerate(read):
        with locked(path, (errno.EACCES, errno.EBUSY)[index % 2]):
            failure = failure_of(truth.path, out, timezone="UTC")
        assert failure and failure.code == "unreadable" and path.name in failure.message, path
        assert not list(out.glob("*.nwb"))
    result = convert_here(truth.path, out, timezone="UTC")
    assert (result.exit_status, result.receipt.holds_all_data) == (0, True)
    assert (result.metadata, result.warnings) == (clean.metadata, clean.warnings)


def test_a_lock_that_lasts_for_one_opening_is_retried(demo, out, monkeypatch):
    turns = []

    def ledger(*arguments):
        turns.append(True)
        return Ledger(*arguments)

    def once():
        # The search for companions looks at every file's first bytes, and needs nothing of this one.
        searching = any("catalogue" in frame.filename for frame in traceback.extract_stack())
        return turns and not searching and turns.pop()

    monkeypatch.setattr(write, "Ledger", ledger)
    with locked(next(demo.rglob("continuous.dat")), when=once):
        result = convert_here(demo, out)
    assert result.error.code in PASSING and not list(out.glob("*.nwb"))
    assert Store().get(result.session_id).retry_at


def test_a_lock_that_neuroconv_meets_is_a_passing_fault(tmp_path, out):
    source = SAMPLES["neuroscope"](tmp_path / "rig")
    with locked(next((tmp_path / "rig").rglob("*.dat"))):
        failure = failure_of(source, out, SUBJECT | {"session_start_time": "2024-03-04T10:00:00+00:00"})
    assert failure.code == "unreadable" and not list(out.glob("*.nwb"))


def test_a_locked_file_that_is_no_part_of_the_recording_holds_nothing_up(demo, out):
    (other := demo / "camera.avi").write_bytes(b"frames")
    with locked(other):
        result = convert_here(demo, out)
    assert (result.verified, result.receipt.holds_all_data) == (True, False)


def test_a_file_that_was_written_during_a_lock_is_not_kept(demo, out, monkeypatch):
    with monkeypatch.context() as patch, locked(next(demo.rglob("continuous.dat"))):
        patch.setattr(write, "unhindered", lambda files: contextlib.nullcontext())
        patch.setattr(write, "try_opening", lambda files, sources: None)
        path = Path(convert_here(demo, out).nwb_file_path)
    os.utime(path, (0, 0))
    assert convert_here(demo, out).receipt.holds_all_data
    with read_nwb(path) as nwb:
        assert [series.data.shape[1] for series in nwb.acquisition.values()] == [4]


def has_sound(result):
    assert result.error is None
    with read_nwb(result.nwb_file_path) as nwb:
        return any(type(each).__name__ == "AcousticWaveformSeries" for each in nwb.objects.values())


@pytest.mark.parametrize("fails", ["when opened", "in the worker", "as the file exists"])
def test_nothing_is_remembered_of_an_include_that_failed(demo, out, tmp_path, monkeypatch, fails):
    sound = SAMPLES["audio"](tmp_path / "far" / "task")
    if fails == "as the file exists":
        convert_here(demo, out)
    elif fails == "when opened":
        sound.write_bytes(b"\0\1\2")

    def fail(*arguments):
        raise unreadable(sound, OSError(errno.EIO, ""))

    with monkeypatch.context() as patch:
        if fails == "in the worker":
            patch.setattr(write, "expand", fail)
        assert failure_of(demo, out, {"reader.include": str(sound), f"reader.{sound.name}.format": "audio"})
    sound.unlink()
    result = convert_here(demo, out)
    assert not has_sound(result) and result.exit_status == 0
    assert Store().get(result.session_id).reader_options == {}


def test_an_include_is_kept_for_the_overwrite_and_can_be_excluded_once_gone(demo, out, tmp_path):
    sound = SAMPLES["audio"](tmp_path / "far" / "task")
    convert_here(demo, out)
    assert failure_of(demo, out, {"reader.include": str(sound)}).code == "output_exists"
    assert has_sound(convert_here(demo, out, overwrite=True))
    sound.unlink()
    assert failure_of(demo, out).code == "unreadable"
    with pytest.raises(NwbtuiError, match="not included"):
        nwbtui.convert(
            demo, out, exclude=[sound.with_name("typo.wav")], include=[SAMPLES["audio"](tmp_path / "other")]
        )
    ran = CliRunner().invoke(convert, [str(demo), "-o", str(out), "--exclude", str(sound), "--overwrite"])
    assert ran.exception is None
    assert not has_sound(convert_here(demo, out))
