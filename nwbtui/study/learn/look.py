"""One look at a session, which reads its lines, sources and notes, and writes nothing."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path

from nwbtui.core.errors import NwbtuiError, unexpected
from nwbtui.core.recipe import SourceEntry
from nwbtui.core.settings import load_settings
from nwbtui.metadata.notes import About, find_notes, read_notes, text_of
from nwbtui.metadata.wiring import Named, names_in
from nwbtui.recordings.model import LINES_ONLY
from nwbtui.recordings.receipt import Ledger
from nwbtui.recordings.scan import Found, find_one, find_recordings
from nwbtui.recordings.sources.kilosort import KILOSORT
from nwbtui.sessions import root_scan
from nwbtui.sessions.roots import Roots
from nwbtui.study.learn.candidates import candidates_in, paths_in
from nwbtui.study.learn.file_patterns import patterns_for
from nwbtui.study.learn.findings import Candidate, Findings, Look, Name, title_of, why_not_one, wires_for
from nwbtui.study.learn.layout import layout_of, main_recordings, session_folder
from nwbtui.study.learn.wires import Rig, rig_of

MOST_NAMES = 5000


def look(request: Look, working: Callable[[int, int], None] = lambda done, total: None) -> Findings:
    roots = Roots(map(Path, request.roots), Path(request.roots[0])) if request.roots else None
    allows = roots.holds if roots else lambda path: True
    may_search = partial(_is_within, roots)
    path, study = Path(request.path), Path(request.study) if request.study else None
    found, ledger = _recording(root_scan.whole(roots, path) if roots else path), Ledger(working)
    given = path.expanduser().resolve()
    folder = given if given in found.path.parents else session_folder(found.path, study, may_search)
    if roots:
        root_scan.whole(roots, folder)
    experiments = [] if found.entries else found.format.load(found.path, {LINES_ONLY: "yes"}, ledger)
    rig = rig_of(experiments[0], ledger) if experiments else Rig()
    own = {found.path, *(file for each in experiments for file in each.sources)}
    paths = list(paths_in(folder))
    notes = [note for note in dict.fromkeys(find_notes(found.path) + find_notes(folder)) if allows(note)]
    claims = read_notes(notes, about=About(found.path, patterns=load_settings().path_patterns)).claims
    ids = {claim.text: claim for claim in claims if claim.field == "subject_id" and claim.value}
    layout, sessions = layout_of(
        folder, found, study, next(iter(ids.values())) if len(ids) == 1 else None, allows, may_search
    )
    findings = Findings(
        folder=str(folder),
        recording=str(found.path),
        layout=layout,
        wires=rig.wires,
        probes=[name for name, rate in rig.probes.items() if rate > max(rig.probes.values()) / 2],
        candidates=candidates_in(
            folder, [each for each in paths if each not in own], rig, request.answers, ledger
        ),
        noted={claim.field: claim.text for claim in claims if claim.value},
        notes=list(map(str, notes)),
    )
    if len(experiments) > 1:
        findings.warnings.append(f"{found.path.name} has several experiments, and only the first was tried.")
    for note in notes:
        with contextlib.suppress(NwbtuiError):
            take_names(findings, names_in(text_of(note)), note.name)
    _find_patterns(findings, [each.relative_to(folder).as_posix() for each in paths], sessions)
    return findings


def take_names(findings: Findings, names: Iterable[Named], source: str) -> None:
    """A name counts only for a wire that the recording has."""
    for each in names:
        place = f'{source}:{each.row} says "{each.quote}"'
        if len(wires := wires_for(each.line, findings.wires)) == 1:
            findings.names.append(Name(wire=wires[0].key, name=each.name, evidence=place))
        else:
            findings.warnings.append(f"{place}, but {why_not_one(title_of(each.line), wires)}.")


def _is_within(roots: Roots | None, folder: Path) -> bool:
    """With every link in it."""
    with contextlib.suppress(NwbtuiError):
        return not roots or bool(root_scan.whole(roots, folder))
    return False


def _recording(path: Path) -> Found:
    mains = main_recordings(list(islice(find_recordings(path), 50)))
    if len(mains) > 1:
        raise NwbtuiError(
            "several_recordings",
            f"{path} holds several recordings, and a recipe is learned from one session.",
            [f"Give the folder of one that has all its parts, such as {mains[0].path}."],
        )
    return mains[0] if mains else find_one(path)


def _find_patterns(findings: Findings, here: list[str], sessions: list[Path]) -> None:
    """A sorting needs no proof, so another session's will do for one that is not sorted yet."""
    folder, elsewhere = Path(findings.folder), []
    is_sorted = any(each.entry.format == KILOSORT.name for each in findings.candidates)
    for session in sessions:
        with contextlib.suppress(NwbtuiError):
            paths = list(islice(paths_in(session), MOST_NAMES))
            elsewhere.append([each.relative_to(session).as_posix() for each in paths])
            for path in () if is_sorted else (each for each in paths if each.is_dir()):
                name, is_sorted = path.relative_to(session).as_posix(), True
                evidence = f"{session.relative_to(findings.layout.study).as_posix()} has the sorting {name}"
                later = Candidate(
                    name=name, entry=SourceEntry(files="", format=KILOSORT.name), evidence=evidence
                )
                later.patterns = patterns_for(name, True, session.parts[-2:], [], [])
                findings.candidates.append(later)
    words = [*folder.parts[-max(1, len(findings.layout.levels)) :], findings.noted.get("subject_id", "")]
    for each in findings.candidates:
        is_folder = (folder / each.name).is_dir()
        each.patterns = each.patterns or patterns_for(each.name, is_folder, words, here, elsewhere)


def main() -> None:
    """As a child process: a Look in, and the findings or a failure out."""
    request = Look.from_json(sys.stdin.read())
    try:
        with contextlib.redirect_stdout(sys.stderr):
            reply = {"reply": look(request).model_dump()}
    except Exception as error:
        failure = error if isinstance(error, NwbtuiError) else unexpected(request.path, error)
        reply = {"error": failure.failure.model_dump()}
    print(json.dumps(reply))


if __name__ == "__main__":
    main()
