"""`nwbtui batch`: converts every recording below a folder."""

import contextlib
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nwbtui.cli import options
from nwbtui.cli.output import emit, say, show_list, show_table
from nwbtui.core.errors import FAILED, INTERRUPTED
from nwbtui.core.settings import Preset, load_settings
from nwbtui.core.text import clock_text, count, duration_text, size_text

if TYPE_CHECKING:
    from nwbtui.batch import Batch, Item, Overall, Plan


@click.command()
@click.argument("folder", type=options.PATH)
@options.output
@options.values
@click.option("--sheet", type=options.PATH, metavar="FILE", help="A CSV, TSV or xlsx sheet of metadata.")
@click.option("--dry-run", is_flag=True, help="Say what would be done and how long it may take.")
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Conversions at a time.")
@click.option("--scheduler", metavar="ADDRESS", help="Convert on this Dask scheduler's workers.")
@options.timezone
@options.recipe
@options.compression
@options.zarr
@click.option("--overwrite", is_flag=True, help="Replace existing files, once the new ones are verified.")
@options.common
def batch(
    folder: Path,
    output: Path | None,
    values: dict[str, str],
    sheet: Path | None,
    dry_run: bool,
    jobs: int | None,
    scheduler: str | None,
    timezone: str | None,
    recipe: str | None,
    compression: Preset | None,
    zarr: bool,
    overwrite: bool,
    as_json: bool,
    no_llm: bool,
) -> int:
    """Convert every recording below FOLDER. Run it again to do only what is left."""
    from nwbtui.sessions.early_worker import head_start

    if not (dry_run or scheduler):
        click.get_current_context().with_resource(head_start())
    import asyncio

    from nwbtui.batch import Batch, Item, check_sheet, sheet_warnings, unmatched_rows
    from nwbtui.batch.dask import submit
    from nwbtui.batch.dry_run import copy_of_store
    from nwbtui.batch.recordings import recordings_below
    from nwbtui.core.options import Conversion
    from nwbtui.sessions.recordings import typed_metadata
    from nwbtui.sessions.sessions import Sessions

    # A slip here is one usage error, and not a failure of every recording.
    typed_metadata(values)
    folder, output_dir = folder.expanduser().resolve(), load_settings().output_folder(output)
    paths, left_out, unread = recordings_below(folder, output_dir, recipe)
    if sheet:
        sheet = sheet.expanduser().resolve()
        paths = [path for path in paths if path != sheet]
        check_sheet(sheet, paths)
    template = Conversion(
        path=folder,
        scanned=folder,
        output_dir=output_dir,
        values=values,
        timezone=timezone,
        recipe=recipe,
        overwrite=overwrite,
        use_model=not no_llm,
        sheet=str(sheet) if sheet else None,
        compression=compression,
        zarr=zarr,
    )
    with contextlib.ExitStack() as stack:
        sessions, elsewhere = Sessions(stack.enter_context(copy_of_store()) if dry_run else None), None
        if scheduler and not dry_run:
            elsewhere = stack.enter_context(submit.connected(scheduler, sessions, output_dir))
            jobs = jobs or submit.JOBS
            if not elsewhere.has_workers():
                say(f"The scheduler at {scheduler} has no workers yet. Waiting for some.", err=True)
        queue = Batch(sessions, paths, template, jobs, elsewhere)
        queue.items += [Item(folder, 0, "unusable", state="failed", failure=each) for each in unread]
        if dry_run:
            asyncio.run(queue.rehearse())
            plan, status = queue.plan(), 0
        else:
            plan, status = None, asyncio.run(_run(queue, folder))
    opened = [item.session for item in queue.items if item.session]
    unmatched = unmatched_rows(sheet, paths, opened) if sheet and status != INTERRUPTED else []
    included = {offer.path for session in opened for offer in session.offers if offer.included}
    included |= {source.path for session in opened for source in session.plan.sources}
    apart = [str(path) for path in left_out if str(path) not in included and path != sheet]
    if plan and ("failed" in queue.overall().counts or not plan.has_room):
        status = FAILED
    if as_json:
        document: dict[str, Any] = {
            "results": [item.result().model_dump() for item in queue.items],
            "unmatched_rows": unmatched,
            "left_out": apart,
        }
        emit(document | ({"plan": _plan_document(plan)} if plan else {}))
        return status
    if plan:
        _show_plan(plan, folder, output_dir)
    else:
        _show_summary(queue, folder)
    _show_troubles(queue.items, folder)
    show_list("Left out (`nwbtui convert --include` adds one to its recording)", apart)
    show_list("Rows of the sheet that match no recording", unmatched)
    show_list("Warnings", sheet_warnings(sheet) if sheet else [])
    return status


async def _run(queue: "Batch", folder: Path) -> int:
    import asyncio

    from nwbtui.cli.progress import bar

    loop, stopping = asyncio.get_running_loop(), []

    def stop(number: int, frame: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stopping.append(asyncio.run_coroutine_threadsafe(queue.stop(), loop))

    signal.signal(signal.SIGINT, stop)
    running = asyncio.create_task(queue.run())
    told: set[Item] = set()
    with bar() as draw:
        while not running.done():
            await asyncio.wait((running,), timeout=0.2)
            draw(*_standing(queue.overall()))
            for item in queue.items:
                if item.ended and item not in told and item.state != "skipped" and not stopping:
                    told.add(item)
                    if not sys.stderr.isatty():
                        say(f"{item.state}: {_name(item, folder)}", err=True)
    running.result()
    return INTERRUPTED if stopping else queue.exit_status


def _standing(overall: "Overall") -> tuple[str, float, str]:
    counts, left = overall.counts, overall.seconds_left
    ended = counts.total() - overall.under_way
    failed = f", {counts['failed']:,} failed" if counts["failed"] else ""
    pace = f"{size_text(overall.bytes_per_second)}/s  {clock_text(left)} left" if left else ""
    return f"{ended:,} of {counts.total():,}{failed}", overall.percent, pace


def _name(item: "Item", folder: Path) -> str:
    return os.path.relpath(item.path, folder) if folder in item.path.parents else item.path.name


def _plan_document(plan: "Plan") -> dict[str, Any]:
    return {
        "recordings": [
            {
                "dataset_path": str(item.path),
                "total_size_bytes": item.size_bytes,
                "work": item.work,
                "waits_for": item.waits_for or None,
                "estimated_seconds": round(item.seconds, 1),
            }
            for item in plan.items
        ],
        "jobs": plan.jobs,
        "estimated_seconds": round(plan.seconds, 1),
        "bytes_per_second": round(plan.bytes_per_second),
        "measured_conversions": plan.measured,
        "needed_bytes": plan.needed_bytes,
        "free_bytes": plan.free_bytes,
        "has_room": plan.has_room,
    }


def _show_plan(plan: "Plan", folder: Path, output_dir: Path) -> None:
    rows = (
        (
            "needs you" if item.waits_for else item.work,
            size_text(item.size_bytes),
            duration_text(item.seconds) if item.seconds else "-",
            _name(item, folder),
        )
        for item in plan.items
    )
    show_table(("to do", "size", "time", "recording"), rows)
    basis = f"from {count(plan.measured, 'past conversion')}" if plan.measured else "an assumed speed"
    if plan.free_bytes is None:
        room = f"{output_dir} cannot be reached."
    else:
        verdict = "which is enough" if plan.has_room else "which is too little unless the data compress well"
        room = f"{output_dir} has {size_text(plan.free_bytes)} free, {verdict}."
    say(
        "",
        f"{size_text(plan.needed_bytes)} to convert: about {duration_text(plan.seconds)} on this machine, "
        f"at {size_text(plan.bytes_per_second)}/s ({basis}).",
        room,
        "Nothing was written.",
    )


def _show_summary(queue: "Batch", folder: Path) -> None:
    def files(item: "Item") -> str:
        names = [Path(path).name for path in item.result().nwb_files]
        return count(len(names), "file") if len(names) > 1 else "".join(names) or "-"

    rows = (
        (item.state, size_text(item.size_bytes), _name(item, folder), files(item)) for item in queue.items
    )
    show_table(("outcome", "size", "recording", "file"), rows)
    words = {"skipped": "already done", "needs you": "waiting for you"}
    counts = queue.overall().counts
    say("", ", ".join(f"{number:,} {words.get(state, state)}" for state, number in counts.items()) + ".")


def _show_troubles(items: list["Item"], folder: Path) -> None:
    failed, open_points, losses = [], [], []
    for item in items:
        name, result = _name(item, folder), item.result()
        if result.error and result.error.code == "cancelled":
            continue
        if result.error:
            failed.append(" ".join([f"{name}: {result.error.message}", *result.error.remedies[:1]]))
        elif result.questions:
            fields = ", ".join(question.field or question.prompt for question in result.questions)
            open_points.append(f"{name}: asks for {fields}")
        elif (item.ended and result.exit_status) or (item.waits_for and not item.ended):
            open_points.append(f"{name}: {result.summary}")
        if result.receipt and not result.receipt.holds_all_data:
            losses.append(f"{name}: {result.receipt.statement}")
    show_list("Failed", failed)
    show_list("Needs you (answer with `nwbtui answer`, --sheet or the app)", open_points)
    show_list("Not everything is in the NWB file", losses)
