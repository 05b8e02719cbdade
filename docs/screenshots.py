"""Make the pictures in docs/images by following the tutorial in the real app: `python docs/screenshots.py`."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from textual.pilot import Pilot

from nwbtui.recordings.demo_study import write_demo_study
from nwbtui.tui.app import NwbtuiApp

IMAGES = Path(__file__).parent / "images"
SIZE = (80, 24)
PATIENCE_SECONDS = 600


class Reader:
    """Presses the tutorial's keys, and waits for what it says will appear."""

    def __init__(self, pilot: Pilot[None]) -> None:
        self.pilot, self.press = pilot, pilot.press

    def screen(self) -> str:
        return "\n".join(strip.text for strip in self.pilot.app.screen._compositor.render_strips())

    async def see(self, *texts: str, gone: str = "▶") -> None:
        for _ in range(PATIENCE_SECONDS):
            await asyncio.sleep(1)
            if all(text in self.screen() for text in texts) and gone not in self.screen():
                return
        raise SystemExit(f"{texts} did not appear on this screen:\n{self.screen()}")

    async def type(self, text: str) -> None:
        await self.press(*text, "enter")

    async def picture(self, name: str) -> None:
        self.pilot.app.clear_notifications()
        await self.pilot.pause(1)
        (IMAGES / f"{name}.svg").write_text(small(self.pilot.app.export_screenshot(simplify=True)), "utf-8")


def small(svg: str) -> str:
    """Without web fonts, which a rig with no network cannot fetch, or the clipping of each line."""
    svg = re.sub(r"@font-face \{.*?\}|<clipPath id=\"[\w-]+-line-.*?</clipPath>", "", svg, flags=re.DOTALL)
    svg = re.sub(r' clip-path="url\(#[\w-]+-line-\d+\)"|<text [^>]*>(?:&#160;|\s)*</text>', "", svg)
    svg = re.sub(r"terminal-\d+-", "", svg).replace(' shape-rendering="crispEdges"', "")
    svg = svg.replace("<style>", "<style>rect { shape-rendering: crispEdges }").replace("&#160;", "\xa0")
    return re.sub(r"\n\s*", "\n", svg)


async def follow_the_tutorial(reader: Reader) -> None:
    await reader.see("6 sessions", "make a recipe", gone="scanning")
    await reader.picture("study")

    await reader.press("e")
    for question, answer in (("on XA0", "wheel"), ("is imec0 in", "VISp"), ("is imec1 in", "CA1")):
        await reader.see(question)
        await reader.type(answer)
    await reader.see("No question is left")
    await reader.press(*["down"] * 8)
    await reader.picture("recipe")
    await reader.press("ctrl+s")
    await reader.see("Save it as")
    await reader.press("enter")
    await reader.see("6 sessions", gone="make a recipe")

    await reader.press("C")
    await reader.see("Enter starts", "6 recordings")
    await reader.press("enter")
    await reader.see("x takes one off", gone="Enter starts")
    await reader.press("escape")
    await reader.see("3 ready", "3 with questions")
    await reader.picture("app")

    await reader.press(*["down"] * 4, "enter")
    await reader.see("leave-out")
    await reader.picture("question")
    await reader.type("1")
    await reader.press("escape")
    await reader.see("4 ready")
    await reader.press("down", "down", "enter")
    await reader.see("Chat?")
    await reader.type("15 weeks")
    await reader.press("escape")
    await reader.see("5 ready")
    await reader.press("down", "enter")
    await reader.see("Chat?")
    await reader.type("15 weeks")
    await reader.press("escape")
    await reader.see("6 ready")

    await reader.press(*["up"] * 7, "v")
    await reader.see("Traces", "a lane")
    await reader.press("5")
    await reader.see("main clock")
    await reader.press("down", "down")
    await reader.picture("clocks")
    await reader.press("6")
    await reader.see("Unit 0")
    await reader.press("right", "right", "+", "+")
    await reader.see("t_water", "bins of 2 ms")
    await reader.picture("psth")

    await reader.press("escape", "U")
    await reader.see("Upload to DANDI")
    await reader.type("000123")
    await reader.see("sub-demo-01")
    await reader.picture("upload")


async def main(folder: Path) -> None:
    app = NwbtuiApp(write_demo_study(folder / "demo_study"), folder, use_model=False, output_given=True)
    async with app.run_test(size=SIZE) as pilot:
        await follow_the_tutorial(Reader(pilot))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary).resolve()
        # The app shows the home folder as ~, which keeps this machine's paths out of the pictures.
        os.environ.update(HOME=str(home), USERPROFILE=str(home), NWBTUI_HOME=str(home / ".config/nwbtui"))
        for variable in ("NO_COLOR", "DANDI_API_KEY", "DANDI_INSTANCE"):
            os.environ.pop(variable, None)
        asyncio.run(main(home / "demo"))
