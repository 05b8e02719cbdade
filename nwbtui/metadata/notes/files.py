"""What a recording's notes and path say about it."""

import re
from collections.abc import Iterable
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Claim, Evidence
from nwbtui.core.text import printable
from nwbtui.metadata.fields import START
from nwbtui.metadata.notes.about import About
from nwbtui.metadata.notes.blocks import OF_THE_ANIMAL, OF_THE_DAY, Block, field_of
from nwbtui.metadata.notes.by_suffix import TEXT_SUFFIXES, notes_in, running_text
from nwbtui.metadata.notes.locate import absolute, own_notes
from nwbtui.metadata.notes.match_subject import ID, Choice, Source
from nwbtui.metadata.notes.paths import near_names, path_evidence
from nwbtui.metadata.notes.prose.read import LONGEST_PROSE, prose_claims
from nwbtui.metadata.notes.statements import evidence_of, is_aside
from nwbtui.metadata.notes.text import doubt
from nwbtui.metadata.values.ages import ages_agree
from nwbtui.metadata.verdict import id_key

_NAMED_AS_NOTES = re.compile(
    r"(?i)note|readme|meta|subject|animal|mice|mouse|rats|session|participant|colony"
)
_REMARK = re.compile(r"(?i)(?:(?:subject|animal)[ _])?(?:notes?|comments?|remarks?)")
_NOTHING_KNOWN = About()


def read_notes(paths: Iterable[Path], *, strict: bool = False, about: About = _NOTHING_KNOWN) -> Evidence:
    """What the files say. One that cannot be read raises if `strict`, and is otherwise a warning."""
    evidence = path_evidence(about)
    sources = _sources(list(dict.fromkeys(paths)), about, strict, evidence.warnings)
    choice = Choice(sources, about.subject_id, evidence.claims, near_names(about.recording), about.day)
    for source in sources:
        found = _evidence(source, choice)
        doubt(found, source.name, source.notes.guessed)
        evidence.claims += found.claims + choice.offer(source)
        evidence.warnings += found.warnings
    return evidence


def _sources(files: list[Path], about: About, strict: bool, warnings: list[str]) -> list[Source]:
    names = [path.name for path in files]
    recording = absolute(about.recording) if about.recording else None
    own = own_notes(recording) if recording else []
    sources = []
    for path in files:
        place = absolute(path)
        above = recording is not None and place.parent in recording.parents and place not in own
        try:
            notes = notes_in(path)
        except NwbtuiError as error:
            if strict:
                raise
            # A large table or a program's JSON that happens to lie here is no cause for a warning.
            found = recording is not None and (above or place in own)
            if (
                not found
                or _NAMED_AS_NOTES.search(path.stem)
                or (place in own and path.suffix in TEXT_SUFFIXES)
            ):
                warnings.append(printable(error))
            continue
        name = printable(path.name if names.count(path.name) == 1 else f"{place.parent.name}/{path.name}")
        source = Source(place, name, notes, above)
        if not above and sum(len(line) + 1 for line in notes.prose) > LONGEST_PROSE:
            warnings.append(
                f"{name} has over {LONGEST_PROSE:,} characters of prose; only its labelled values are read."
            )
        source.named = _named_in_prose(source)
        sources.append(source)
    return sources


def animals_in(text: str) -> set[str]:
    """The key of each id that running text gives an animal."""
    source = Source(Path(), "", running_text(text), above=False)
    labelled = [name for block in (source.notes.block, *source.rows()) for name in block.said(ID)]
    return set(map(id_key, labelled or _named_in_prose(source)))


def _has_labelled_id(source: Source) -> bool:
    return bool(source.notes.block.said(ID)) or any(row.has(ID) for row in source.rows())


def _named_in_prose(source: Source) -> list[str]:
    claims = [] if _has_labelled_id(source) else _prose(source, source.notes.block, None)
    return [name for c in claims if c.field == ID for name in ([c.text] if c.value else c.choices)]


def _evidence(source: Source, choice: Choice) -> Evidence:
    evidence = Evidence()
    spoken: list[Claim] = []
    subject = choice.name_in(source)
    for block, fields in choice.blocks(source):
        found = evidence_of(block.statements, source.name, source.notes.order)
        claims = [claim for claim in found.claims if claim.field in fields]
        said = [claim for claim in _prose(source, block, subject) if claim.field in fields]
        if said and _has_labelled_id(source):
            said = [claim for claim in said if claim.field != ID]
        if block is source.notes.block:
            if choice.subject and source.ids and list(fields) == [ID]:
                continue
            for claim in (*claims, *said):
                # What a nearer note or a row says comes first.
                if source.above and claim.field not in OF_THE_ANIMAL and "age" not in fields:
                    claim.confidence = "low"
        elif source.above and not block.has(START) and not block.has("session_id"):
            # A shared sheet's undated age or weight gives way to the session's own.
            for claim in (*claims, *said):
                claim.confidence = "low" if claim.field in OF_THE_DAY else claim.confidence
        for claim in (*claims, *said):
            if claim.field == ID and (picked := [n for n in claim.choices if id_key(n) == choice.subject]):
                claim.value, claim.choices = picked[0], []
        evidence.claims += claims
        evidence.warnings += found.warnings if claims or not found.claims else []
        spoken += said
    evidence.claims += [claim for claim in spoken if _adds_to(claim, evidence.claims)]
    return evidence


def _prose(source: Source, block: Block, subject: str | None) -> list[Claim]:
    """What a block's sentences say, without those of the sections within it."""
    notes = source.notes
    inner = {line for group in block.groups for each in group for line in each.lines}
    lines = [
        text if at in block.lines and at not in inner else ""
        for at, text in enumerate(notes.prose if block.lines else (), 1)
    ]
    claims = prose_claims("\n".join(lines), source.name, notes.order, subject) if any(lines) else []
    for each in block.statements:
        context = " ".join(each.under)
        remark = _REMARK.fullmatch(each.label) and not is_aside(context)
        if remark or field_of(each) == "subject_description":
            for claim in prose_claims(each.text, source.name, notes.order, subject):
                # A lab that an animal's description names is where the animal came from.
                if claim.field != ID and (remark or claim.field not in ("lab", "institution")):
                    claims.append(claim.cite(source.name, each.line, each.sheet))
        elif field_of(each) == "description":
            said = prose_claims(each.text, source.name, notes.order, subject)
            for claim in (claim for claim in said if claim.field in ("species", "recording_location")):
                claim.confidence = "low"
                claims.append(claim.cite(source.name, each.line, each.sheet))
    return claims


def _adds_to(spoken: Claim, labelled: list[Claim]) -> bool:
    """A sentence counts where no label gives the field, or where it plainly says otherwise."""
    rivals = [
        c for c in labelled if c.field == spoken.field and (c.value or c.choices) and c.confidence != "low"
    ]
    if not rivals:
        return True
    if not spoken.value or spoken.confidence == "low":
        return False
    if spoken.field == "age":
        return not any(ages_agree(spoken.text, claim.text) for claim in rivals)
    return spoken.field in ("species", "sex", "date_of_birth")
