import os
import shutil
import threading
from contextlib import closing

import pytest

from nwbtui.core.processes import using_launcher
from nwbtui.sessions.scheduler import UPLOAD_WORKER
from tests.dandi.loopback_archive import LoopbackArchive
from tests.launchers import AllHere


class UploadsHere(AllHere):
    """An upload's worker is a thread, so that DANDI's client is imported only once."""

    def start_detached(self, module, arguments, home, log):
        from nwbtui.dandi.worker import work

        if module != UPLOAD_WORKER:
            return super().start_detached(module, arguments, home, log)
        threading.Thread(target=work, args=(home, arguments[-1]), daemon=True).start()
        return os.getpid()


def use_archive(archive, monkeypatch):
    for name, value in archive.environment.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def archive(monkeypatch):
    """The default archive, with its key set. No request may be for any other host."""
    with closing(LoopbackArchive()) as archive, using_launcher(UploadsHere()):
        use_archive(archive, monkeypatch)
        yield archive
        assert archive.outside == [] and archive.keys_at_storage == []


@pytest.fixture(scope="session")
def ferret(tmp_path_factory):
    """One converted file. Shared, so never change it."""
    from nwbtui.recordings.demo import write_demo
    from tests.promises.in_process import working_in
    from tests.running import SUBJECT, convert_here

    root = tmp_path_factory.mktemp("ferret")
    values = SUBJECT | {
        "species": "ferret",
        "age": "2 months to 10 weeks",
        "session_id": "day1",
        "experimenter": "Marie Curie",
        "keywords": "vision",
        "experiment_description": "Orientation tuning.",
        "related_publications": "10.7554/eLife.78362",
    }
    with working_in(root):
        recording = write_demo(root / "rig" / "day1", channels=4, seconds=0.5)
        return convert_here(recording, root / "nwb", values).nwb_file_path


@pytest.fixture
def file(ferret, out):
    out.mkdir()
    return shutil.copy(ferret, out / "day1.nwb")
