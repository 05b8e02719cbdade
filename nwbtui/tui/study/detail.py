"""What is said below the study's table: the chosen session's timeline, and its next step in a sentence."""

from collections import Counter
from pathlib import Path

from textual.content import Content

from nwbtui.core.study import SIGNS, TITLES
from nwbtui.core.text import count, duration_text, rate_text
from nwbtui.tui import keys
from nwbtui.tui.safe_text import BAD, BUSY, GOOD, QUIET, WARNING, one_line, plain, short_paths
from nwbtui.tui.study.lines import TONES, Heading, SessionLine
from nwbtui.tui.widgets.status import progress_text
from nwbtui.tui.widgets.timeline import timeline_lines


def detail_lines(line: SessionLine | Heading, width: int, height: int) -> list[Content]:
    """Where there is too little room, the axis goes first, then the aligned clocks from the top."""
    if isinstance(line, Heading):
        steps = Counter(each.row.next_step for each in line.lines).most_common(height)
        return [plain(f"{number:>4,}  {one_line(step)}") for step, number in steps]
    session = line.recording.session
    written = session.outputs if session and line.row.parts["raw"].state == "done" else []
    if not (written and (alignments := written[0].alignments)):
        return [each.truncate(width, ellipsis=True) for each in _contents(line)[:height]]
    drawn = timeline_lines(alignments, width)
    if len(drawn) <= height:
        return drawn
    lanes = drawn[-1 - len(alignments) : -1]
    ranked = sorted(range(len(lanes)), key=lambda at: (not alignments[at].aligned, at))
    return drawn[:-1] if len(drawn) - 1 == height else [lanes[at] for at in sorted(ranked[-height:])]


def _contents(line: SessionLine) -> list[Content]:
    recording, dataset = line.recording, line.recording.dataset
    facts = (
        recording.format_title,
        dataset.channel_count and count(dataset.channel_count, "channel"),
        dataset.sampling_rate_hz and rate_text(dataset.sampling_rate_hz),
        dataset.duration_seconds and duration_text(dataset.duration_seconds),
    )
    about = f"{Path(recording.path).name}: {', '.join(str(fact) for fact in facts if fact)}"
    listed = [plain(f"! {one_line(short_paths(each))}", WARNING) for each in dataset.problems[:1]]
    for name, part in line.row.parts.items():
        names = about if name == "raw" else ", ".join(map(_short, part.sources))
        if name != "clock" and (names or part.state == "awaited"):
            lead = plain(f"{SIGNS[part.state][0]} {TITLES[name]:7}", TONES[part.state])
            listed.append(lead + (plain(one_line(names)) if names else plain("yet to arrive", QUIET)))
    return listed


def _short(name: str) -> str:
    return "/".join(name.split("/")[-2:])


def next_sentence(line: SessionLine | Heading, width: int) -> Content:
    opens = keys.first_key("study.open")
    if isinstance(line, Heading):
        verb = "unfolds" if line.folded else "folds"
        ways = keys.hints(
            ("study.open", verb), ("convert", "converts"), ("pack", "packs"), ("upload", "uploads")
        )
        return plain(f"{ways} these {len(line.lines):,}", QUIET)
    recording, row, session = line.recording, line.row, line.recording.session
    failure = recording.failure or (session.error if session and row.next_action == "retry" else None)
    if failure:
        return plain(f"✗ {opens} shows more: ", BAD) + plain(one_line(short_paths(failure.message)))
    if row.next_action == "answer" and session and session.questions:
        question = session.next_question or session.questions[0]
        return plain(f"? {opens} answers: ", WARNING) + plain(one_line(short_paths(question.prompt)))
    if recording.running and recording.progress:
        return progress_text(recording.progress, width)
    convert, every, recipe, pack, upload, watch = map(
        keys.first_key, ("convert", "study.convert_all", "recipe", "pack", "upload", "watch")
    )
    if recording.is_nwb:
        return plain(f"{opens} lists this file's issues, and {upload} uploads it.")
    if row.next_action == "wait":
        if recording.last_row and not session:
            return plain("Reading how it stands…", QUIET)
        if recording.packing:
            return plain("▶ Packing, and proving that the original can be given back…", BUSY)
        awaits = any(part.state == "awaited" for part in row.parts.values()) and row.ready
        later = f"When it has come, {convert} adds it. While {watch} watches, it is added by itself."
        return plain(later if awaits else f"{recording.state.meaning}.")
    if row.next_action == "convert" and row.ready:
        return plain(
            f"{convert} brings the NWB file up to date, and {every} all of them. No sample is rewritten."
        )
    if row.next_action == "convert" and recording.session_files.loose:
        return plain(f"It belongs to no recording. {convert} gives it an NWB file of its own.")
    has_recipe = recording.session_files.recipe_path or (session and session.plan.recipe_path)
    sentences = {
        "convert": f"{convert} converts this session, and {every} all that need it.",
        "recipe": f"The recipe does not align all that is in this folder. Press {recipe} to change it."
        if has_recipe
        else f"There is no recipe yet. Press {recipe} to learn one from this session.",
        "retry": f"{opens} says what is wrong, and what to try.",
        "fix": f"DANDI would refuse the file. {keys.key_of('pane.validation')} lists what to fix.",
        "pack": f"Keep the original until {pack} has packed it."
        + f" {upload} uploads the NWB file." * (not row.sent),
        "delete": f"The original may go. {keys.key_of('pane.receipt')} says which files to keep.",
        "none": "The original is no longer there. The NWB file is.",
    }
    return plain(sentences.get(row.next_action, ""), GOOD if row.may_delete else "")
