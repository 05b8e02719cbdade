"""A draft as it is shown: its entries with their evidence, and the questions that are left."""

from nwbtui.core.public_json import Learned, Proposal, Question
from nwbtui.core.recipe import Line, SourceEntry, Sync
from nwbtui.core.source_plan import LEAVE_OUT
from nwbtui.evidence.recipe_file import recipe_document, recipe_text
from nwbtui.metadata.location import LOCATION
from nwbtui.study.learn.draft import LINES, LOCATIONS, METADATA, NO, SESSIONS, SOURCES, YES, Draft, entries_of
from nwbtui.study.learn.findings import title_of, wires_for

SUBJECT = f"{SESSIONS}.subject_id"
SPECIES = f"{METADATA}.species"


def learned(draft: Draft) -> Learned:
    document = recipe_document(draft.recipe)
    values = {key: value for key, value in document.items() if not isinstance(value, dict | list)}
    values |= {f"{SOURCES}.{entry['files']}": entry for entry in document.get(SOURCES, ())}
    for part in (METADATA, LOCATIONS, LINES):
        values |= {f"{part}.{name}": value for name, value in document.get(part, {}).items()}
    return Learned(
        folder=draft.findings.folder,
        recipe=document,
        text=recipe_text(draft.recipe),
        proposals=[
            Proposal(key=key, value=values[key], summary=summary_of(key, entry), evidence=draft.evidence[key])
            for key, entry in entries_of(draft.recipe).items()
            if key in draft.evidence
        ],
        questions=questions_of(draft),
        warnings=warnings_of(draft),
    )


def summary_of(key: str, entry: object) -> str:
    """One entry in words."""
    part, _, name = key.partition(".")
    if isinstance(entry, Line):
        above = "" if entry.threshold is None else f", high above {entry.threshold:g} V"
        return f"{title_of(entry)} is {name}{above}"
    if isinstance(entry, SourceEntry):
        return f"{name} is {entry.format or 'a source'}{_how(entry)}"
    if part == LOCATIONS:
        return f"{name} is in {entry}"
    if part == METADATA:
        return f"{name} is {entry}"
    return f"sessions are {entry}" if part == SESSIONS else "each session is packed"


def _how(entry: SourceEntry) -> str:
    if not isinstance(sync := entry.sync, Sync):
        return (
            ", on the main clock" if sync else "" if entry.format in ("kilosort", "phy") else ", not aligned"
        )
    if not sync.line:
        return f", {sync.offset:g} s later"
    return f", with {sync.train} on {sync.line}" if sync.train else f", timed by {sync.line}"


def questions_of(draft: Draft) -> list[Question]:
    """Those on sources come first, as a source is left out until it is answered."""
    findings, recipe, layout = draft.findings, draft.recipe, draft.findings.layout
    waiting = draft.open_candidates()
    questions = [
        draft.question_on(each) for each in waiting if each.video not in [one.name for one in waiting]
    ]
    if layout.subject and not draft.has_subject and SESSIONS in draft.evidence and recipe.sessions:
        prompt = f"Is {layout.subject} the subject's id, and is each subject's folder named like that?"
        questions.append(Question(field=SUBJECT, prompt=prompt, choices=[YES, NO]))
    for wire in draft.unnamed():
        noted = list(dict.fromkeys(each.name for each in findings.names if each.wire == wire.key))
        aligned = draft.aligned_by(draft.name_of(wire) or "")
        prompt = f"What is on {wire.title}? It has {wire.seen}."
        prompt += f" It aligns {aligned}." * bool(aligned) + " The notes disagree." * bool(noted)
        questions.append(
            Question(field=f"{LINES}.{wire.key}", prompt=prompt, choices=[*noted, LEAVE_OUT] if noted else [])
        )
    if LOCATION not in findings.noted and LOCATION not in recipe.metadata:
        questions += [
            Question(
                field=f"{LOCATIONS}.{probe}", prompt=f"Which brain area is {probe} in, in every session?"
            )
            for probe in findings.probes
            if not any(probe.casefold().startswith(each.split()[0].casefold()) for each in recipe.locations)
        ]
    if "species" not in findings.noted and "species" not in recipe.metadata:
        questions.append(Question(field=SPECIES, prompt="Which species are the subjects of this study?"))
    return [each for each in questions if each.field not in draft.closed]


def question_for(draft: Draft, key: str) -> Question | None:
    """The one whose answer would change that entry, if a few words can."""
    part, _, name = key.partition(".")
    if part == LINES:
        wires = wires_for(draft.recipe.lines[name], draft.findings.wires)
        return Question(field=f"{LINES}.{wires[0].key}", prompt="") if len(wires) == 1 else None
    return Question(field=key, prompt="") if part in (LOCATIONS, METADATA) else None


def warnings_of(draft: Draft) -> list[str]:
    findings = draft.findings
    warnings = [
        f"{each.name} fits the pattern {entry.files}, but {each.doubt}. Converting this session will ask about it."
        for each in findings.candidates
        if each.doubt
        and not each.video
        and (entry := draft.entry_for(each.name))
        and entry.sync not in (None, "same")
    ]
    if (noted := findings.noted.get(LOCATION)) and not draft.recipe.locations:
        warnings.append(
            f'The notes give "{noted}" for this session. Probes can move, so the recipe does not repeat that, and '
            "each session takes its areas from its own notes."
        )
    return [*findings.warnings, *warnings]
