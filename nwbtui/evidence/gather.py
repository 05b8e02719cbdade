"""Brings together what headers, notes, a model, the settings, the library and the user say about a recording."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from nwbtui.core.evidence import Claim, Evidence
from nwbtui.core.options import READER
from nwbtui.core.session import Session
from nwbtui.core.settings import Settings, load_settings
from nwbtui.evidence.sheet import sheet_evidence
from nwbtui.library.memory import recall, remember
from nwbtui.metadata.notes import About, read_notes
from nwbtui.metadata.resolve import Resolution, resolve
from nwbtui.metadata.values.parse import Parsed
from nwbtui.metadata.verdict import IDENTITY
from nwbtui.store.library import Facts
from nwbtui.store.store import Store

_STANDING = ("settings", "recipe")


def weigh(store: Store, session: Session, typed: Iterable[Parsed] = ()) -> Resolution:
    """Take the user's claims in, and work the metadata and the questions out again."""
    before = (session.metadata, session.start_times)
    for claim, warning in typed:
        session.given_warnings.pop(claim.field, None)
        if warning:
            session.given_warnings[claim.field] = warning
        # Moved to the end, so that the order of `given` is the order in which things were said.
        session.given.pop(claim.field, None)
        session.given[claim.field] = claim
        session.skipped = [field for field in session.skipped if field != claim.field]
    session.evidence = _evidence(store, session)
    resolution = _resolved(session, session.evidence)
    session.metadata, session.start_times = resolution.metadata, resolution.start_times
    session.questions = [*session.reader_questions, *resolution.questions]
    show_source_questions(session)
    session.timezone_used, session.timezone_guessed = resolution.timezone, resolution.timezone_guessed
    session.metadata_warnings = [*resolution.warnings, *session.given_warnings.values()]
    if (session.metadata, session.start_times) != before:
        session.revision += 1
    session.collect()
    # The library would go on giving a setting, or a recipe's value, after it was changed or removed.
    told = {field: value for field, value in session.metadata.items() if value.origin not in _STANDING}
    remember(store, session.model_copy(update={"metadata": told}))
    return resolution


def show_source_questions(session: Session) -> None:
    """They follow the metadata's, as no file passes without those."""
    others = (each for each in session.questions if not (each.field or "").startswith(READER))
    later = sorted([*others, *session.source_questions], key=lambda each: each.field in session.skipped)
    session.questions = [*session.reader_questions, *later]


def _resolved(session: Session, evidence: Evidence) -> Resolution:
    return resolve(evidence, session.given, timezone=session.timezone, skipped=session.skipped)


def _evidence(store: Store, session: Session) -> Evidence:
    """Each source is read in the light of those before it: the day finds a sheet's row, the id a library entry."""
    day = next(iter(_resolved(session, session.headers).start_times.values()), "")[:10] or None
    path, settings = Path(session.dataset.dataset_path), load_settings()

    def with_notes(subject_id: str | None, *more: Claim) -> Evidence:
        noted = _noted(session, About(path, day, subject_id, settings.path_patterns))
        claims = _with_recipe(session, noted.claims, [*more, *session.model_claims, *session.headers.claims])
        warnings = [*noted.warnings, *session.from_recipe.warnings]
        return Evidence(claims=claims, starts=session.headers.starts, warnings=warnings)

    of_recipe = (claim for claim in session.from_recipe.claims if claim.field == "subject_id")
    given = session.given.get("subject_id") or next(of_recipe, None)
    evidence = with_notes(given.text or None if given else None)
    if not given and not any(claim.field == "subject_id" and claim.value for claim in evidence.claims):
        named = _known_subjects_in(store, session, path)
        evidence = with_notes(named[0].text if len(named) == 1 else None, *named) if named else evidence
    evidence.claims += _from_settings(settings, evidence)
    recalled = recall(store, session, _resolved(session, evidence).metadata)
    # On a subject's fixed facts a disagreement is a question. On the rest, the library has the last word.
    replaced = {claim.field for claim in recalled} - {"species", "sex", "date_of_birth"}
    evidence.claims = [*(claim for claim in evidence.claims if claim.field not in replaced), *recalled]
    return evidence


def _with_recipe(session: Session, noted: list[Claim], others: list[Claim]) -> list[Claim]:
    """A recipe's value gives way to the notes, and outweighs a header unless it is about the subject."""
    spoken = {claim.field for claim in noted if claim.value or claim.choices}
    taken = [
        claim for claim in session.from_recipe.claims if claim.origin != "recipe" or claim.field not in spoken
    ]
    settled = {claim.field for claim in taken if claim.origin == "recipe"}.difference(IDENTITY)
    return [*noted, *taken, *(claim for claim in others if claim.field not in settled)]


def _from_settings(settings: Settings, evidence: Evidence) -> list[Claim]:
    """The lab and the institution, where nothing that was read speaks of them."""
    spoken = {claim.field for claim in evidence.claims if claim.value or claim.choices}
    return [
        Claim(
            field=field,
            value=name,
            confidence="high",
            source="settings",
            origin="settings",
            quote=f'{field} = "{name}"',
        )
        for field, text in (("lab", settings.lab), ("institution", settings.institution))
        if (name := " ".join((text or "").split())) and field not in spoken
    ]


def _noted(session: Session, about: About) -> Evidence:
    """The notes and the sheet. Whichever names the subject finds that subject's row in the other."""
    notes = [Path(note) for note in session.dataset.metadata_files if note != session.sheet]
    noted = read_notes(notes, about=about)
    if not session.sheet:
        return noted

    def knowing(evidence: Evidence) -> About:
        ids = {claim.text for claim in evidence.claims if claim.field == "subject_id" and claim.value}
        return replace(about, subject_id=ids.pop()) if len(ids) == 1 and not about.subject_id else about

    of_noted = knowing(noted)
    listed = sheet_evidence(Path(session.sheet), of_noted)
    if not of_noted.subject_id:
        noted = read_notes(notes, about=knowing(listed))
    return Evidence(claims=[*listed.claims, *noted.claims], warnings=[*listed.warnings, *noted.warnings])


def _known_subjects_in(store: Store, session: Session, path: Path) -> list[Claim]:
    """Subjects of the library whose ids stand whole in the recording's name, or are its folder's name.

    An id of digits alone may be a date or a run's number in a name, so it counts only as a whole folder.
    """
    words = re.split(r"([\W_]+)", path.name)
    runs = {
        "".join(words[first:last])
        for first in range(0, len(words), 2)
        for last in range(first + 1, len(words) + 1, 2)
    }
    names = {run for run in runs if re.search(r"\d", run) and re.search(r"[^\W\d_]", run)} | {
        path.parent.name
    }
    facts = Facts(store.database)
    known = {
        fact.name.casefold(): fact.name
        for name in sorted(names)
        for fact in facts.about("subjects", name)
        if fact.session_id != session.id
    }
    quote = f"{path.parent.name}/{path.name}"
    return [
        Claim(
            field="subject_id",
            value=name,
            confidence="medium",
            source="folder name, known to the library",
            origin="recognised",
            quote=quote,
        )
        for name in known.values()
    ]
