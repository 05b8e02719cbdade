"""The conversation agent's look at what is to join a recording: the recipe's sources, and included paths."""

import errno
import json
from pathlib import Path

from nwbtui.agents.conversation.includes import included, source_options
from nwbtui.agents.policy import Policy
from nwbtui.core.errors import unreadable
from nwbtui.core.evidence import Evidence
from nwbtui.core.options import Conversion
from nwbtui.core.public_json import Offer
from nwbtui.core.session import Session
from nwbtui.core.source_plan import SourcePlan
from nwbtui.evidence.receipt import given_folder
from nwbtui.evidence.recipe import Study, plan_for
from nwbtui.recordings.listing import files_below, fingerprint
from nwbtui.recordings.model import Survey
from nwbtui.recordings.scan import Found
from nwbtui.recordings.sources.formats import format_named, format_of

ONLY_HDF5 = (
    "The recipe's lines and sources go only into a whole HDF5 file, so this output lacks them. "
    "Convert without --zarr and --preview to have them."
)


class Sources:
    """Read from the disk before the store is held. `options` are the reader's options that are for sources."""

    def __init__(
        self,
        recording: Path,
        study: Study | None,
        options: dict[str, str],
        known: Session | None,
        request: Conversion,
        policy: Policy,
    ) -> None:
        output_dir = request.output_dir.expanduser().resolve()
        folder = study.folder_of(recording, given_folder(recording, request)) if study else None
        if folder and not policy.allows(folder):
            folder = recording if recording.is_dir() else None
        self.evidence = study.evidence(folder) if study else Evidence()
        self._apart = output_dir if folder and folder in output_dir.parents else None
        self._has_ending = bool(request.ending)
        if request.ending:
            self.options, self.plan = {}, SourcePlan(recipe_path=study and str(study.path))
            self.evidence.warnings += [ONLY_HDF5] * bool(
                study and (study.recipe.lines or study.recipe.sources)
            )
            return
        if study and study.recipe.sources:
            if folder:
                policy.check_sources(folder)
            else:
                self.evidence.warnings.append(
                    f"{recording.name} shares its folder with other recordings, so nothing shows which of the "
                    "recipe's sources are its own. Give each session a folder, or add them with --include."
                )
        self.options = source_options(options, known, request.overwrite, study is not None)
        paths = [Path(line.strip()).expanduser().resolve() for line in included(self.options)]
        # One that was added need not be there any more.
        there = [each.path for each in known.plan.sources] if known else []
        for path in paths:
            if str(path) not in there and not path.exists():
                raise unreadable(path, FileNotFoundError(errno.ENOENT, ""))
        self.plan = plan = plan_for(study, folder, paths, self.options, self._apart)
        plan.own_options = {
            key: value if isinstance(value, str) else json.dumps(value)
            for each in plan.sources
            if Path(each.path) == recording
            for key, value in each.options.items()
        }
        plan.sources = [each for each in plan.sources if not recording.is_relative_to(each.path)]
        waiting = [e for e in plan.sources if Path(e.path) in request.unfinished and not e.included]
        plan.sources = [each for each in plan.sources if each not in waiting]
        plan.unfinished = [each.path for each in waiting]
        plan.awaited += [each.name for each in waiting]
        if study and study.belongs_to_another(recording, folder):
            # It is being converted alone, and the rest of the session stays with its recording.
            plan.folder, plan.lines, plan.awaited, plan.pack = None, {}, [], False
            plan.sources = [each for each in plan.sources if each.included]
        if known:
            before = [*known.plan.dropped, *(each.path for each in known.plan.sources if each.included)]
            plan.dropped = sorted(set(before) - {each.path for each in plan.sources})
        self._files = [file for each in plan.sources for file in files_below(Path(each.path))]

    def offers(self, found: Found, survey: Survey) -> list[Offer]:
        """The survey's, any other source near the recording, and those that are planned."""
        own = set(map(str, survey.files or ()))
        near = [] if self._has_ending else [each for each in found.sources_near() if each.path not in own]
        offers = {offer.path: offer for offer in (*survey.offers, *near)}
        offers |= {offer.path: offer for offer in survey.offers}
        for each in self.plan.sources:
            reader = format_named(each.format) if each.format else format_of(Path(each.path))
            title = offers[each.path].title if each.path in offers else reader.title if reader else "Source"
            offers[each.path] = Offer(path=each.path, title=title, included=True)
        return [offer for path, offer in offers.items() if path not in self.plan.unfinished]

    def onto(self, session: Session, around: list[Path]) -> None:
        """`around` are the files of the session's folder, of which a reader may use more than it is given."""
        if self.plan.sources:
            is_output, root = session.output_test(), Path(session.dataset.dataset_path)
            files = (each for each in around if not (is_output(each) or self._apart in each.parents))
            self.plan.stamp = fingerprint({*self._files, *files}, root)
        if self.plan != session.plan:
            session.plan, session.revision = self.plan, session.revision + 1
