"""Make docs/images/app.svg by converting a demo session in the real app: `python docs/screenshots.py`."""

import asyncio
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from nwbtui.recordings.demo import write_demo
from nwbtui.tui.app import NwbtuiApp
from nwbtui.tui.state.row import State

IMAGE = Path(__file__).parent / "images" / "app.svg"


async def until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.1)


async def screenshot(home: Path) -> str:
    for name, channels, seconds in (("demo_1", 16, 10), ("demo_2", 32, 4), ("demo_3", 64, 2)):
        write_demo(home / "recordings" / name, channels=channels, seconds=seconds)
    app = NwbtuiApp(home / "recordings", home / "NWB", use_model=False)
    async with app.run_test(size=(120, 36)) as pilot:
        await until(lambda: not app.backend.scanning)
        recording = next(iter(app.backend.recordings.values()))
        await pilot.press("enter")
        await until(lambda: recording.state is State.NEEDS_YOU)
        await pilot.press(*"8 weeks", "enter")
        await until(lambda: recording.state is State.DONE and recording.details.reports)
        await pilot.pause(0.5)
        # Without this, some viewers drop the spaces that line the columns up.
        return app.export_screenshot(simplify=True).replace("<text ", '<text xml:space="preserve" ')


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        # The app shows the home folder as ~, which keeps this machine's paths out of the picture.
        os.environ.update(HOME=str(home), USERPROFILE=str(home), NWBTUI_HOME=str(home / "state"))
        os.environ.pop("NO_COLOR", None)
        IMAGE.parent.mkdir(exist_ok=True)
        IMAGE.write_text(asyncio.run(screenshot(home)), encoding="utf-8")
