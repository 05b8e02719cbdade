import asyncio
import os
import time

import psutil
import pytest
from pytest_textual_snapshot import SVGImageExtension
from rich.console import Console

from nwbtui.recordings.demo import write_demo
from nwbtui.sessions.review import Reviews
from nwbtui.store.store import Store
from nwbtui.tui.app import NwbtuiApp
from tests.tui.reviews import fixed_review

# The plug-in sets this under the name that an older syrupy read.
SVGImageExtension.file_extension = "svg"


class Rig:
    """A folder of recordings below a home folder of its own, so that the screen shows only ~/rig and ~/NWB."""

    def __init__(self, home):
        self.folder, self.output = home / "rig", home / "NWB"
        self.folder.mkdir()
        self.store = Store()

    def record(self, name, **shape):
        return write_demo(self.folder / name, **{"channels": 4, "seconds": 0.2, **shape})

    def app(self, study=False, **options):
        """On the panes, unless a test is about the study."""
        return NwbtuiApp(self.folder, self.output, study=study, **options)

    @staticmethod
    def text(app):
        """What a person would see, with paths as Linux spells them."""
        return "\n".join(strip.text for strip in app.screen._compositor.render_strips()).replace(os.sep, "/")

    async def see(self, app, *texts, gone=()):
        deadline = time.monotonic() + 120
        while True:
            screen = self.text(app)
            if all(text.replace(os.sep, "/") in screen for text in texts) and not any(
                text in screen for text in gone
            ):
                return screen
            assert time.monotonic() < deadline, f"waited for {texts}, without {gone}, in\n{screen}"
            await asyncio.sleep(0.05)

    @staticmethod
    async def until(condition):
        async with asyncio.timeout(120):
            while not condition():
                await asyncio.sleep(0.05)

    @staticmethod
    async def type(pilot, text):
        pilot.app.focused.value = text
        await pilot.press("enter")


@pytest.fixture(autouse=True)
def pictures_with_slashes(monkeypatch):
    """The saved pictures spell paths as Linux does."""
    export = Console.export_svg

    def with_slashes(console, **options):
        drawn = console._record_buffer
        drawn[:] = [each._replace(text=each.text.replace(os.sep, "/")) for each in drawn]
        return export(console, **options)

    monkeypatch.setattr(Console, "export_svg", with_slashes)


@pytest.fixture
def fixed_reviews(monkeypatch):
    """For pictures and for moving about, which need no Inspector."""
    monkeypatch.setattr(Reviews, "open", lambda self, path: fixed_review(path))


@pytest.fixture
def rig(tmp_path, monkeypatch, home):
    folder = tmp_path.resolve()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in ("NO_COLOR", "TEXTUAL_THEME"):
        monkeypatch.delenv(name, raising=False)
    if hasattr(time, "tzset"):
        time.tzset()
    rig = Rig(folder)
    yield rig
    for session in rig.store.sessions():
        lease = rig.store.leases.get(session.id)
        if lease and (worker := lease.process()) and worker != psutil.Process():
            worker.kill()
    rig.store.close()
