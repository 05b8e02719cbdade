"""The conversation agent's first look: the format, the structure, the headers and the notes."""

import os
import re
import uuid
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

from nwbtui.agents.conversation.sources import Sources
from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim, Evidence, Examination
from nwbtui.core.folder import files_in
from nwbtui.core.options import Conversion
from nwbtui.core.outputs import report_path_of
from nwbtui.core.processes import launcher
from nwbtui.core.public_json import Dataset
from nwbtui.core.session import SavedReport, Session, options_less
from nwbtui.core.source_plan import SourcePlan
from nwbtui.core.text import count, duration_text, printable, rate_text
from nwbtui.core.work import Output
from nwbtui.evidence.gather import show_source_questions
from nwbtui.evidence.receipt import folder_to_cover, given_folder, renewed
from nwbtui.evidence.recipe import is_source
from nwbtui.metadata.notes import find_notes
from nwbtui.recordings.listing import files_below, fingerprint, is_litter
from nwbtui.recordings.model import Survey
from nwbtui.recordings.scan import Found, find_recordings
from nwbtui.store.store import Store


def scan(
    path: Path,
    on_unreadable: Callable[[NwbtuiError], None] = lambda error: None,
    stop: Callable[[], bool] = lambda: False,
    recipe: str | None = None,
    output_dir: Path | None = None,
) -> Iterator[Dataset]:
    """What a recipe takes into a session is not listed, unless it is what `path` names."""
    whole = path.expanduser().resolve()
    for found in find_recordings(path, on_unreadable, stop):
        if whole in found.path.parents and is_source(found.path, recipe, output_dir or whole):
            continue
        dataset = found.describe()
        dataset.metadata_files = [str(note) for note in find_notes(found.path)]
        yield dataset


class Look:
    """Everything that is read from the disk to open a session, so that the store is not held meanwhile."""

    def __init__(
        self, found: Found, reader_options: dict[str, str], known: Session | None, sources: Sources
    ) -> None:
        self.found, self.reader_options, self.sources = found, reader_options, sources
        own_options = sources.plan.own_options | options_less(reader_options, sources.options)
        self.survey = survey = found.survey(own_options)
        survey.offers = sources.offers(found, survey)
        taken = {offer.path for offer in survey.offers} | {
            str(file) for part in survey.parts for file in part.files
        }
        notes = [
            note for note in find_notes(found.path) if str(note) not in {*taken, sources.plan.recipe_path}
        ]
        self.dataset = found.dataset(survey)
        self.dataset.metadata_files = [str(note) for note in notes]
        self.fingerprint = source_fingerprint(found, survey, self.dataset, own_options, sources.plan)
        self.name = survey.name or (found.path.name if found.path.is_dir() else found.path.stem)
        self.examination = (
            known.examination if known and known.fingerprint == known.ending + self.fingerprint else None
        )
        if survey.parts and not survey.questions:
            self._examine()
        claims = [
            each.model_copy(update={"origin": "header"}) for each in (*survey.claims, *self._defaults())
        ]
        self.headers = Evidence(claims=claims, starts=survey.starts)
        self.folder: Path | None = None
        self._files: list[Path] = []
        self._was_at = found.path

    def cover(self, request: Conversion, output_dir: Path) -> None:
        """Choose the folder that the receipt covers, and list it."""
        if named := self.sources.plan.folder:
            given = given_folder(self.found.path, request)
            self.folder = given if given and Path(named).is_relative_to(given) else Path(named)
        else:
            self.folder = folder_to_cover(self.found, self.survey, request, output_dir)
        self._files = list(files_in(self.folder)) if self.folder else []

    def account(self, session: Session) -> None:
        """Bring a finished session's receipt up to date with the folder. No sample is read or written."""
        session.folder = str(self.folder) if self.folder else None
        self.sources.onto(session, self._files)
        show_source_questions(session)
        if session.receipt and session.written:
            receipt = renewed(session, self.found, self.survey, self._files, self._was_at)
            if receipt != session.receipt:
                # The report beside the file has to follow.
                session.receipt, session.revision = receipt, session.revision + 1

    def onto(self, session: Session) -> None:
        self._was_at = Path(session.dataset.dataset_path)
        session.dataset, session.headers = self.dataset, self.headers
        # With its ending in front, a watcher or a batch never takes a preview for the conversion that it wants.
        session.fingerprint = session.ending + self.fingerprint
        session.reader_options, session.reader_questions = self.reader_options, self.survey.questions
        session.examination, session.offers = self.examination, self.survey.offers
        session.source_options, session.from_recipe = self.sources.options, self.sources.evidence

    def _examine(self) -> None:
        """Have NeuroConv read the headers that only it can, which takes seconds and so is done once."""
        survey, dataset = self.survey, self.dataset
        if self.examination is None:
            parts = [asdict(part) for part in survey.parts]
            self.examination = Examination.model_validate(
                launcher().run("examine", self.found.path, parts=parts, seconds=survey.duration_seconds)
            )
        examined = self.examination
        survey.questions += examined.questions
        dataset.problems += examined.problems
        if not all(part.companion for part in survey.parts):
            survey.claims += examined.claims
            survey.starts |= {
                label: examined.start for label, start in survey.starts.items() if not start.moment
            }
            for fact in ("channel_count", "sampling_rate_hz", "duration_seconds"):
                setattr(dataset, fact, getattr(dataset, fact) or getattr(examined, fact))

    def outline(self) -> str:
        dataset = self.dataset
        parts = [
            self.found.format.title,
            dataset.channel_count and count(dataset.channel_count, "channel"),
            dataset.sampling_rate_hz and rate_text(dataset.sampling_rate_hz),
            dataset.duration_seconds and duration_text(dataset.duration_seconds),
            len(self.survey.starts) > 1 and count(len(self.survey.starts), "experiment"),
        ]
        return ", ".join(str(part) for part in parts if part)

    def _defaults(self) -> list[Claim]:
        """NWB cannot do without a description, nor DANDI without a session id; both come from the recording."""
        return [
            Claim(
                field="description",
                value=f"Recording: {self.outline()}.",
                confidence="default",
                source="header",
            ),
            Claim(
                field="session_id",
                value=_plain_name(self.name),
                confidence="default",
                source="the recording's name",
                quote=self.name,
            ),
        ]


def source_fingerprint(
    found: Found, survey: Survey, dataset: Dataset, reader_options: dict[str, str], plan: SourcePlan
) -> str:
    """Notes, litter, the recipe and its sources are left out: a change to them needs no new conversion."""
    apart = {*dataset.metadata_files, plan.recipe_path}
    sources = [*(each.path for each in plan.sources), *plan.unfinished]
    apart |= {str(file) for each in sources for file in files_below(Path(each))}
    files = [path for path in found.files(survey) if str(path) not in apart and not is_litter(path.name)]
    return fingerprint(files, found.path) + "".join(
        f" {key}={value}" for key, value in sorted(reader_options.items())
    )


def _same_folder(one: Path, other: Path) -> bool:
    """macOS takes a name in any case and with its accents in either form, and `resolve` leaves it as typed."""
    try:
        # Some shares give every file the number 0.
        return bool(one.stat().st_ino) and one.samefile(other)
    except (OSError, ValueError):
        return False


def check_output_folder(source: Path, output_dir: Path) -> None:
    if output_dir.is_relative_to(source) or any(
        _same_folder(source, each) for each in (output_dir, *output_dir.parents)
    ):
        raise NwbtuiError(
            "output_inside_source",
            f"The output folder {output_dir} is inside the recording {source}, which nwbtui never writes to.",
            ["Choose an output folder outside the recording with -o."],
        )


def known_session(store: Store, path: Path, output_dir: Path, request: Conversion) -> Session | None:
    return store.find(path, output_dir, request.ending)


def new_session(store: Store, look: Look, output_dir: Path, request: Conversion) -> Session:
    """A session under a name that no other recording has in that folder, or the one that a report there records."""
    session = Session(id=uuid.uuid4().hex[:12], dataset=look.dataset, output_dir=str(output_dir), name="")
    session.zarr, session.preview = request.zarr, request.preview
    for name in _names(look):
        session.name = name + session.ending
        paths = [session.output_path(label) for label in look.survey.starts]
        owner = store.owner_of(output_dir, session.name) or next(
            filter(None, map(_saved_session, paths)), None
        )
        if owner is None:
            break
        moved = (
            not Path(owner.dataset.dataset_path).exists()
            and owner.fingerprint == owner.ending + look.fingerprint
        )
        if moved or owner.dataset.dataset_path == look.dataset.dataset_path:
            if owner.output_dir == session.output_dir:
                return owner
            # The output folder was moved or copied: the answers still hold, but the files are checked afresh.
            session.given, session.timezone = owner.given, owner.timezone
            # What was applied is not written again, which would undo later fixes and edits.
            session.outputs = [
                Output(label=each.label, path=str(path), verified=False, applied=each.applied)
                for each in owner.outputs
                if os.path.lexists(path := session.output_path(each.label))
            ]
            break
    return session


def _names(look: Look) -> Iterator[str]:
    name = _plain_name(look.name)
    yield name
    parents = [parent.name for parent in look.found.path.parents if parent.name not in ("", look.name)]
    if parents:
        yield f"{_plain_name(parents[0])}_{name}"
    for number in range(2, 1_000_000):
        yield f"{name}_{number}"


def _plain_name(name: str) -> str:
    """Legal on every file system, and short enough for the endings that are added to it."""
    legal = re.sub(r'[<>:"/\\|?*\t\n]', "_", printable(name)).strip(". ")
    return os.fsencode(legal)[:100].decode(errors="ignore") or "recording"


def _saved_session(nwb_path: Path) -> Session | None:
    report = SavedReport.read(report_path_of(nwb_path))
    return report.session if report else None
