"""The HTML report: one file with no script, which fetches nothing."""

import os
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import jinja2
from markupsafe import Markup

from nwbtui import __version__
from nwbtui.core.atomic_files import write_whole
from nwbtui.core.errors import NwbtuiError, unwritable
from nwbtui.core.public_json import SEVERITIES, Issue, Severity
from nwbtui.core.text import count, duration_text, printable, rate_text, size_text
from nwbtui.core.timeline import alignment_text
from nwbtui.html_report.facts import facts_of
from nwbtui.html_report.figures import figures_of
from nwbtui.nwb.open import open_nwb

# How a report of ours begins, and so how a file that may be replaced is known.
MARK = "<!DOCTYPE html>\n<!-- nwbtui report -->\n"
MOST_LISTED = 200


def write_page(nwb_path: Path, target: Path | None) -> Path:
    nwb_path = nwb_path.absolute()
    open_nwb(nwb_path).close()
    beside_it = nwb_path.with_suffix(".report.html")
    target = target.absolute() if target else beside_it
    if os.path.isdir(target):  # noqa: PTH112
        target /= beside_it.name
    _check_replaceable(target)
    page = MARK + _render(nwb_path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(target, error) from None
    _check_replaceable(target)
    write_whole(target, page.encode())
    return target


def _check_replaceable(target: Path) -> None:
    remedies = ["Give another name that ends in .html with -o."]
    if target.suffix.lower() not in (".html", ".htm"):
        raise NwbtuiError("usage", f"Cannot write the report as {target}: it is a web page.", remedies)
    if os.path.lexists(target) and not _is_ours(target):
        message = f"{target} is already there and is not a report by nwbtui, so it was left as it is."
        raise NwbtuiError("already_exists", message, [*remedies, "Or move that file away."])


def _is_ours(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open(encoding="latin-1") as file:
            return file.read(len(MARK)) == MARK
    except OSError:
        return False


def _render(path: Path) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=count,
        size=size_text,
        duration=duration_text,
        rate=rate_text,
        below=_below,
        in_words=alignment_text,
    )
    facts = facts_of(path)
    return environment.get_template("report.html").render(
        path=path,
        facts=facts,
        folds=_folded(facts.report.issues),
        figures=figures_of(path),
        most_listed=MOST_LISTED,
        version=__version__,
        made=datetime.now().astimezone().isoformat(" ", "minutes"),
    )


def _below(path: str, folder: str) -> str:
    return path.removeprefix(folder + os.sep) if folder else path


def _folded(issues: Iterable[Issue]) -> list[tuple[Severity, str, list[Issue]]]:
    """By severity and check. Waived issues go first, so that a long list's cut spares them."""
    folds: dict[tuple[Severity, str], list[Issue]] = {}
    for issue in sorted(
        issues, key=lambda each: (SEVERITIES.index(each.severity), each.check_name, not each.waiver)
    ):
        folds.setdefault((issue.severity, issue.check_name), []).append(issue)
    return [(severity, check, fold) for (severity, check), fold in folds.items()]
