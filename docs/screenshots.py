"""Make docs/images/app.svg by converting a session of the demo study in the real app: `python docs/screenshots.py`."""

import asyncio
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from nwbtui.recordings.demo_study import RECIPE, write_study
from nwbtui.tui.app import NwbtuiApp

IMAGE = Path(__file__).parent / "images" / "app.svg"


async def until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.1)


async def screenshot(home: Path) -> str:
    write_study(home / "recordings", 9, recipe=RECIPE)
    app = NwbtuiApp(home / "recordings", home / "NWB", use_model=False)
    async with app.run_test(size=(100, 28)) as pilot:
        await until(lambda: not app.backend.scanning)
        await pilot.press("c")
        await until(lambda: any(row.ready for row in app.backend.listed.study_rows()))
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
