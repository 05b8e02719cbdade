"""The Python API, which the package offers at its top level."""

import asyncio
import os
import threading
import warnings
from collections.abc import Coroutine, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from nwbtui.core.errors import NwbtuiError, unexpected
from nwbtui.core.public_json import Dataset, Learned, Packed, Report, Restored, Result, Verification
from nwbtui.core.settings import time_zone
from nwbtui.core.study import Overview
from nwbtui.core.upload import License, Upload, UploadRequest

AnyPath = str | os.PathLike[str]
Reply = TypeVar("Reply")
WAKE_SECONDS = 0.05


def scan(path: AnyPath) -> list[Dataset]:
    """List the recordings at or below `path`, from their headers and sizes.

    Raises NwbtuiError if `path` cannot be read. A folder below it that cannot be searched gives a
    UserWarning, and what is wrong with a recording is in its `problems`.
    """
    from nwbtui.sessions import recordings

    unread: list[NwbtuiError] = []
    with _explained(path):
        datasets = list(recordings.scan(_path(path), unread.append))
    for error in unread:
        warnings.warn(str(error), stacklevel=2)
    return datasets


def status(folder: AnyPath, output_dir: AnyPath | None = None, *, recipe: AnyPath | None = None) -> Overview:
    """Give a row for each session at or below `folder`, with its parts and its next step. Nothing is written.

    With no `output_dir`, a conversion into any folder counts. Raises NwbtuiError if `folder` cannot be read,
    or its recipe has a mistake. A folder below it that cannot be searched is among the `problems`.
    """
    from nwbtui.batch.dry_run import copy_of_store
    from nwbtui.sessions.sessions import Sessions
    from nwbtui.study.overview import overview

    with _explained(folder), copy_of_store() as store:
        return overview(
            Sessions(store),
            _path(folder),
            None if output_dir is None else _path(output_dir),
            None if recipe is None else str(_path(recipe).resolve()),
        )


def recipe(
    folder: AnyPath,
    save: AnyPath | None = None,
    *,
    say: str | Sequence[str] = (),
    answers: Mapping[str, str] | None = None,
    use_model: bool = True,
) -> Learned:
    """Propose a study's recipe from one session's `folder`, and write it to the file or folder `save` if given.

    `say` takes statements such as "line 3 is reward", and `answers` those to `Learned.questions`, by field.
    Raises NwbtuiError, and saves nothing, if `folder` is not one session or a statement or an answer is refused.
    """
    from nwbtui.study.learn.findings import Look
    from nwbtui.study.learn.learner import learn
    from nwbtui.study.learn.look import look

    disclosures: list[str] = []
    with _explained(folder):
        learned = learn(
            Look(path=str(_path(folder))),
            look,
            said=[say] if isinstance(say, str) else say,
            values={field: _as_typed(field, value) for field, value in (answers or {}).items()},
            save_as=None if save is None else _path(save),
            disclose=disclosures.append if use_model else None,
        )
    learned.warnings[:0] = disclosures[:1]
    return learned


def convert(
    path: AnyPath,
    output_dir: AnyPath,
    *,
    metadata: Mapping[str, str | Sequence[str]] | None = None,
    timezone: str | None = None,
    overwrite: bool = False,
    use_model: bool = True,
    include: Sequence[AnyPath] = (),
    exclude: Sequence[AnyPath] = (),
    recipe: AnyPath | None = None,
) -> Result:
    """Convert, verify and validate one recording, and wait until that is done.

    `metadata` is text as people write it, such as {"species": "mouse", "age": "8 weeks"}. `timezone` is the
    rig's IANA zone. `overwrite` replaces an existing file once the new one is verified. `use_model=False`
    never calls a language model. Calling again carries on the same session, with the values given so far.
    `include` lists sortings, poses or trials tables to add, and `exclude` takes earlier ones back.
    `recipe` is the study's recipe; without it, the nearest nwbtui-recipe.yaml is used, if there is one.

    Raises NwbtuiError if the work cannot begin: there is no one usable recording at `path`, an argument is
    refused, or the settings or the store cannot be used. A failure of the work itself is in `Result.error`,
    and what nobody has said is in `Result.questions`. `Result.exit_status` is 0 only if nothing is left to do.
    KeyboardInterrupt cancels the conversion, and is then raised again.
    """
    from nwbtui.core.options import Conversion
    from nwbtui.sessions.sessions import Sessions

    with _explained(path):
        companions = {
            field: "\n".join(
                str(_path(each).expanduser().resolve())
                for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)
            )
            for field, paths in (("reader.include", include), ("reader.exclude", exclude))
            if paths
        }
        request = Conversion(
            path=_path(path),
            output_dir=_path(output_dir),
            values={field: _as_typed(field, value) for field, value in (metadata or {}).items()} | companions,
            timezone=timezone and time_zone(timezone).key,
            recipe=None if recipe is None else str(_path(recipe).resolve()),
            overwrite=overwrite,
            use_model=use_model,
        )
        sessions = Sessions()

        async def see_through() -> Result:
            session = await sessions.convert(request)
            async for snapshot in sessions.follow(session.id):
                latest = snapshot
            return latest.result()

        with closing(sessions.store):
            try:
                return _wait_for(see_through())
            except KeyboardInterrupt:
                if sessions.last_opened:
                    _wait_for(sessions.cancel(sessions.last_opened))
                raise


def add(
    path: AnyPath,
    sources: AnyPath | Sequence[AnyPath] = (),
    *,
    replace: bool = False,
    separate: bool = False,
    recipe: AnyPath | None = None,
    metadata: Mapping[str, str | Sequence[str]] | None = None,
) -> Result:
    """Put sortings, tables, task logs, video, poses or photometry into a finished file. It needs no raw data.

    With no `sources`, the recipe is applied. `replace` swaps a source that the file holds for its new version.
    `separate` writes to a small file of processed data instead. `metadata` also takes the answers to questions.

    Raises NwbtuiError if the file, a path or an answer cannot be used. A source that does not fit is left out,
    and is in `Result.questions`.
    """
    from nwbtui.core.add import AddRequest
    from nwbtui.sessions.sessions import Sessions

    with _explained(path):
        request = AddRequest(
            path=_path(path),
            paths=[
                _path(each) for each in ([sources] if isinstance(sources, str | os.PathLike) else sources)
            ],
            replace=replace,
            separate=separate,
            recipe=None if recipe is None else str(_path(recipe).resolve()),
            values={field: _as_typed(field, value) for field, value in (metadata or {}).items()},
        )
        sessions = Sessions()
        with closing(sessions.store):
            return sessions.add(request)


def validate(path: AnyPath) -> Report:
    """Run NWB Inspector on any NWB file, as DANDI does. Nothing is written.

    Raises NwbtuiError if the file cannot be read as NWB. A file that fails has the `overall_status` "failed".
    """
    from nwbtui.sessions.files import validate_apart

    with _explained(path):
        return validate_apart(_path(path))


def verify(path: AnyPath, source: AnyPath | None = None) -> Verification:
    """Check an NWB file that nwbtui wrote against its checksums, and against the recording at `source`.

    Raises NwbtuiError if the file is missing, unreadable or not NWB, or if `source` is no usable recording.
    A file that is damaged, that differs, or that has no checksums gives `verified=False`, with `problems`.
    """
    from nwbtui.sessions.files import verify_here

    with _explained(path):
        return verify_here(_path(path), None if source is None else _path(source))


def pack(path: AnyPath, source: AnyPath | None = None, *, overwrite: bool = False) -> Packed:
    """Write NAME.rest.zip beside an NWB file, and prove that the two give the session's folder back.

    `source` is that folder, if it has moved. `overwrite` replaces a zip that has files which the folder now lacks.
    Raises NwbtuiError, and writes no zip, unless the proof passes.
    """
    from nwbtui.sessions.pack import pack_here

    with _explained(path):
        return pack_here(_path(path), None if source is None else _path(source), overwrite)


def restore(
    path: AnyPath, output_dir: AnyPath, *, stream: str | None = None, rest: AnyPath | None = None
) -> Restored:
    """Make `output_dir` hold what a packed session's folder held, or one `stream` of it.

    `rest` is the zip, if it is not beside the NWB file. Raises NwbtuiError if the zip cannot be opened, or another
    file is in the way. Files that damage has spoilt are left out, and give `verified=False`, with `problems`.
    """
    from nwbtui.sessions.pack import restore_here

    with _explained(path):
        return restore_here(_path(path), _path(output_dir), stream, None if rest is None else _path(rest))


def upload(
    paths: AnyPath | Sequence[AnyPath],
    dandiset: str | None = None,
    *,
    create: str | None = None,
    description: str | None = None,
    license: License | None = None,
    embargo: bool = False,
    instance: str | None = None,
    replace: bool = False,
    dry_run: bool = False,
    confirm: bool = False,
) -> Upload:
    """Send NWB files, or folders of them, to a `dandiset`, or to a new one with the title `create`, and wait.

    Without `confirm=True` nothing is sent, and the answer is the plan. `dry_run` adds DANDI's checks to that.
    Raises NwbtuiError if a path or an argument is refused, or if DANDI's client or the key is missing. A failure of
    the work itself is in `Upload.error` or in an asset's `problems`. KeyboardInterrupt cancels the upload.
    """
    from nwbtui.dandi.uploads import Uploads, plan_apart
    from nwbtui.sessions.sessions import Sessions

    with _explained("the upload"):
        request = UploadRequest(
            paths=[str(_path(each)) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)],
            dandiset=dandiset,
            create=create,
            description=description,
            license=license,
            embargo=embargo,
            instance=instance,
            replace=replace,
            dry_run=dry_run,
        )
        planned = plan_apart(request)
        if dry_run or confirm is not True:
            return planned
        sessions = Sessions()
        with closing(sessions.store):
            return Uploads(sessions).see_through(planned)


def _path(path: AnyPath) -> Path:
    return Path(path).expanduser()


def _as_typed(field: str, value: object) -> str:
    """A number is refused, as 8 could be days or weeks, and None would be written as a word."""
    parts = [value] if isinstance(value, str) or not isinstance(value, Sequence) else value
    if others := [part for part in parts if not isinstance(part, str)]:
        raise NwbtuiError(
            "bad_value",
            f"The value of {field} must be text, and {others[0]!r} is not.",
            ['Give it as you would write it, such as "8 weeks".'],
        )
    return "; ".join(map(str, parts))


@contextmanager
def _explained(subject: AnyPath) -> Iterator[None]:
    try:
        yield
    except NwbtuiError:
        raise
    except Exception as error:
        raise unexpected(str(subject), error) from error


def _wait_for(work: Coroutine[Any, Any, Reply]) -> Reply:
    """Runs it in a thread, since the caller's may have an event loop running, as a notebook's has.

    An interrupt stops the work, and is raised once the work has ended.
    """
    stop = threading.Event()

    async def until_stopped() -> Reply:
        task = asyncio.create_task(work)
        while not task.done() and not stop.is_set():
            await asyncio.wait([task], timeout=WAKE_SECONDS)
        task.cancel()
        return await task

    with ThreadPoolExecutor(1) as thread:
        try:
            future = thread.submit(asyncio.run, until_stopped())
            # On Windows, a wait with no timeout does not see Ctrl+C.
            while not future.done():
                wait([future], WAKE_SECONDS)
        finally:
            stop.set()
    return future.result()
