"""Sends files to DANDI: asks where, has that confirmed, and follows the job. Closing it leaves the job running."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar, get_args

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Select, Static

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.sent import Sent, SentRecord
from nwbtui.core.text import clock_text, size_text
from nwbtui.core.upload import License, Upload, UploadRequest
from nwbtui.dandi.instances import instance_named
from nwbtui.dandi.uploads import Uploads, plan_apart, require_means
from nwbtui.sessions.sessions import Sessions
from nwbtui.tui import keys
from nwbtui.tui.safe_text import BUSY, failure_text, lines, plain
from nwbtui.tui.screens.confirm import Confirm

EMBARGO_CHOICES = (("none: anyone can download the files", False), ("yes: only its owners see it", True))
MOST_SHOWN = 5
POLL_SECONDS = 0.5
Reply = TypeVar("Reply")


class UploadScreen(ModalScreen[None]):
    BINDINGS = keys.EDITOR
    AUTO_FOCUS = "Input"

    def __init__(self, paths: Sequence[Path]) -> None:
        super().__init__()
        self._paths, self._upload_id, self._working = [str(path) for path in paths], "", False
        self._number = Input(placeholder="its six digits", compact=True)
        self._title = Input(placeholder="its title; the rest is drafted from the files", compact=True)
        self._embargo = Select(EMBARGO_CHOICES, allow_blank=False, compact=True)
        self._license: Select[License] = Select.from_values(
            get_args(License), prompt="choose later", compact=True
        )
        self._instance = Input(os.environ.get("DANDI_INSTANCE", ""), "dandi; or type sandbox", compact=True)
        self._key = Input(placeholder="if none is set; it is not saved", password=True, compact=True)
        self._stop = Button("Stop the upload", compact=True)
        self._stop.display = False
        self._told = Static(classes="told")

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog", can_focus=False) as dialog:
            dialog.border_title = "Upload to DANDI"
            dialog.border_subtitle = (
                f"Tab moves · Enter shows the plan · {keys.hints(('editor.close', 'closes'))}"
            )
            for label, field in (
                ("Dandiset", self._number),
                ("Or a new one", self._title),
                ("  Embargo", self._embargo),
                ("  Licence", self._license),
                ("Archive", self._instance),
                ("API key", self._key),
            ):
                of_new = field in (self._embargo, self._license)
                yield Horizontal(Static(label, classes="label"), field, classes="of-new" if of_new else "")
            yield self._told
            yield self._stop

    def on_mount(self) -> None:
        self._begin(self._take_up)

    def on_input_changed(self, event: Input.Changed) -> None:
        """An embargo and a licence are shown only for a new dandiset, as they say nothing of one that exists."""
        other = {self._number: self._title, self._title: self._number}.get(event.input)
        if other and event.input.value:
            other.value = ""
        self.set_class(bool(self._title.value), "new")

    def on_input_submitted(self) -> None:
        self._begin(self._ask_and_send)

    def on_button_pressed(self) -> None:
        self.run_worker(_with_uploads(lambda uploads: uploads.cancel(self._upload_id)), exit_on_error=False)

    def _begin(self, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            try:
                await work()
            except NwbtuiError as error:
                self._told.update(failure_text(error.failure))
            finally:
                self._working = self._stop.display = False

        if not self._working:
            self._working = True
            self.run_worker(run())

    async def _take_up(self) -> None:
        """Follow the upload that has these files, if one is under way. Otherwise offer where they last went."""
        upload, last = await _with_uploads(self._so_far)
        if not (self._number.value or self._title.value):
            if upload:
                self._number.value, self._instance.value = upload.dandiset or "", upload.instance
            elif last:
                self._number.value, self._instance.value = last.dandiset, instance_named(last.api).name
        if upload:
            await self._follow(upload)

    def _so_far(self, uploads: Uploads) -> tuple[Upload | None, Sent | None]:
        paths = [Path(path).resolve() for path in self._paths]
        ours = (
            upload
            for upload in uploads.under_way()
            if any(Path(asset.source).is_relative_to(path) for asset in upload.assets for path in paths)
        )
        places = (place for path in paths for place in reversed(SentRecord.read(path).places))
        return next(ours, None), next(places, None)

    async def _ask_and_send(self) -> None:
        request = UploadRequest(paths=self._paths, instance=self._instance.value.strip() or None)
        if title := self._title.value.strip():
            request.create, request.license = title, self._license.selection
            request.embargo = self._embargo.value is True
        elif not (number := self._number.value.strip()):
            self._told.update(plain("Type a dandiset's number, or a title for a new one."))
            return
        else:
            request.dandiset = number
        self._told.update(plain("▶ Reading the files", BUSY))
        planned = await asyncio.to_thread(plan_apart, request)
        self._told.update()
        if key := self._key.value.strip():
            # The worker inherits it, so it is written nowhere.
            os.environ[instance_named(planned.instance).key_variable] = key
        try:
            await asyncio.to_thread(require_means, planned)
        except NwbtuiError as error:
            heading = f"Nothing was sent. This would go to {planned.destination}:"
            self._told.update(lines([failure_text(error.failure), plain(""), _plan(planned, heading)]))
            return
        question = _plan(planned, planned.question)
        if await self.app.push_screen_wait(Confirm("Upload to DANDI", question, "send", "go back")):
            await self._follow(await _with_uploads(lambda uploads: uploads.start(planned)))

    async def _follow(self, upload: Upload) -> None:
        self._upload_id, self._stop.display = upload.upload_id, True
        while upload.busy:
            self._told.update(_progress(upload))
            await asyncio.sleep(POLL_SECONDS)
            upload = await _with_uploads(lambda uploads: uploads.get(self._upload_id))
        self._told.update(_outcome(upload))


async def _with_uploads(act: Callable[[Uploads], Reply]) -> Reply:
    def run() -> Reply:
        sessions = Sessions()
        with closing(sessions.store):
            return act(Uploads(sessions))

    return await asyncio.to_thread(run)


def _plan(planned: Upload, heading: str) -> Content:
    paths = [asset.path for asset in planned.assets]
    more = [f"and {len(paths) - MOST_SHOWN:,} more"] if len(paths) > MOST_SHOWN else []
    told = [*(planned.draft.lines if planned.draft else ()), *planned.warnings]
    return lines(
        [
            plain(heading, "bold"),
            *map(plain, ["", *paths[:MOST_SHOWN], *more, *[""] * bool(told), *told]),
        ]
    )


def _progress(upload: Upload) -> Content:
    text = f"{sum(asset.is_there for asset in upload.assets)} of {len(upload.assets)} files are there"
    if progress := upload.progress:
        text += f" · {progress.phase}" + (f" {progress.percent:.0f}%" if progress.total_bytes else "")
        if left := progress.seconds_left:
            text += f" · {size_text(int(progress.bytes_per_second))}/s · {clock_text(left)} left"
    return lines([plain(f"▶ {text}", BUSY), plain("It carries on if you close this, or the app.")])


def _outcome(upload: Upload) -> Content:
    problems = [
        f"{Path(asset.source).name}: {' '.join(asset.problems)}" for asset in upload.assets if asset.problems
    ]
    failure = [failure_text(upload.error)] if upload.error else []
    return lines([plain(upload.summary, "bold"), *failure, *map(plain, [*problems, *upload.warnings])])
