"""Answers about the original and the NWB files: what may go, what was left out, sizes, places and progress."""

from pathlib import Path

from nwbtui.agents.answers.asked import Asked
from nwbtui.agents.answers.known import Known, sentences
from nwbtui.core.outputs import PREVIEW_NOTICE
from nwbtui.core.public_json import Receipt
from nwbtui.core.receipt import KEEP
from nwbtui.core.text import clock_text, command_line, count, duration_text, rate_text, size_text, some_of
from nwbtui.recordings.listing import files_below, size_of

DELETE = (
    r"delet\w+|remov\w+|eras\w+|wip(?:e|ed|ing)|trash|rm|discard\w*|get rid|throw|toss|free|clear|purge|bin"
)
ORIGINAL = r"originals?|raw|sources?"
# Only this session's own original is proved. A disk or a rig holds more.
_WIDER = (
    r"dis[kc]s?|drives?|rig|ssd|computer|pc|machine|everything|all|space|folders|nwb|zip|copy"
    r"|copies|whole|entire|what"
)
_FLIPPED = r"keep|need|must|have to|lose|risk\w*|danger\w*|unsafe|bad|did|was|were|has|you|nwbtui|will"


def may_delete(asked: Asked, known: Known) -> str:
    session = known.session
    verdict = session.may_delete
    if verdict.state == "source_gone":
        return verdict.reason
    lead = "" if asked.has(_FLIPPED) else asked.lead(verdict.allowed, f"{DELETE}|go")
    if verdict.allowed:
        wider = asked.has(_WIDER) or (asked.has("files?") and not asked.has(ORIGINAL))
        return sentences("" if wider else lead, verdict.reason, "Nothing else is covered." if wider else "")
    if unfinished := known.unfinished():
        return sentences(lead, KEEP, unfinished)
    if verdict.state != "not_packed":
        return sentences(lead, verdict.reason)
    if session.ending:
        return sentences(lead, KEEP, "Only a whole NWB file, and no preview or Zarr folder, can be packed.")
    receipt = session.receipt
    lacks = _lacks(receipt) if receipt and not receipt.holds_all_data else ""
    pack = command_line("nwbtui", "pack", session.outputs[0].path)
    proof = f"No pack has proved that it can be given back, byte for byte. `{pack}` does that."
    return sentences(lead, KEEP, lacks, proof, known.press("pack"))


def original(asked: Asked, known: Known) -> str:
    """The verdict with no yes or no."""
    return may_delete(Asked(""), known)


def keep_outputs(asked: Asked, known: Known) -> str:
    return (
        "Keep the NWB file, with its zip and its folder of videos if it has them. Once the original is gone, "
        "they are the only copy, and neither gives it back without the other."
    )


def packed(asked: Asked, known: Known) -> str:
    verdict = known.session.may_delete
    return sentences(asked.lead(verdict.state in ("proved", "source_gone"), "packed"), verdict.reason)


def left_out(asked: Asked, known: Known) -> str:
    session = known.session
    if (unfinished := known.unfinished()) or not (receipt := session.receipt):
        return unfinished or "There is no receipt for it. Convert it again."
    lacking = asked.has(r"left|los[est]+|miss\w*|skip\w*|drop\w*|ignor\w*|partial|omit\w*|lack\w*|exclud\w*")
    lead = "" if lacking else asked.lead(receipt.holds_all_data, "everything|all|complete|whole")
    told = receipt.statement if receipt.holds_all_data else _lacks(receipt)
    return sentences(lead, told, known.press("pane.receipt"))


def _lacks(receipt: Receipt) -> str:
    behind = [entry for entry in receipt.files if entry.left_behind]
    names = [Path(entry.path).name for entry in behind if not entry.derived]
    lacks = [f"all or part of {some_of(names)}"] if names else []
    if derived := len(behind) - len(names):
        lacks.append(f"{count(derived, 'derived file')} that a sorter can make again")
    told = f"The NWB output lacks {', and '.join(lacks)}." if lacks else ""
    lost = ["Some recorded data is missing or damaged at the source.", *receipt.losses[:1]]
    return sentences(told, *(lost if receipt.losses else ())) or receipt.statement


def verified(asked: Asked, known: Known) -> str:
    if unfinished := known.unfinished():
        return sentences(asked.lead(False, "verified"), unfinished)
    if doubtful := [Path(output.path).name for output in known.session.outputs if not output.verified]:
        told = f"{some_of(doubtful)} could not be fully verified. {KEEP}"
        return sentences(asked.lead(False, "verified"), told, known.press("pane.receipt"))
    return sentences(
        asked.lead(True, "verified"),
        "What was written was read back and verified, and the file's size and time have not changed since.",
        "`nwbtui verify FILE --source PATH` compares it with the original again.",
    )


def progress(asked: Asked, known: Known) -> str:
    session, now = known.session, known.progress
    affirmed = (
        r"(?:finish(?:ed)?|done|completed?|converted|written|work(?:ed)?|succeed(?:ed)?|successful(?:ly)?)$"
    )
    lead = asked.lead(not known.unfinished(), affirmed)
    if session.running and now:
        left = f", with about {clock_text(now.seconds_left)} left" if now.seconds_left else ""
        return sentences(lead, f"It is {now.phase}: {now.percent:.0f}% of that is done{left}.")
    if session.activity() == "queued" and not session.outputs:
        return sentences(lead, "It has not been converted yet, and waits its turn.")
    if unfinished := known.unfinished():
        return sentences(lead, unfinished, "" if session.can_write else open_questions(known))
    names = some_of([Path(output.path).name for output in session.outputs])
    checked = "and verified" if all(each.verified for each in session.outputs) else "but not fully verified"
    refused = "It is not ready for DANDI." if session.overall_status == "failed" else ""
    told = f"The conversion has finished: {names}, written {checked}."
    return sentences(lead, told, PREVIEW_NOTICE * session.preview, refused, open_questions(known))


def open_questions(known: Known) -> str:
    number = len(known.session.questions)
    return f"{count(number, 'question is', 'questions are')} still open." if number else ""


def place(asked: Asked, known: Known) -> str:
    session = known.session
    if asked.has(ORIGINAL):
        return f"The recording was read from {session.dataset.dataset_path}."
    paths = [output.path for output in session.outputs]
    if not paths or any(output.lapsed for output in session.outputs):
        return sentences(known.unfinished(), f"The output goes to {session.output_dir}.")
    if len(paths) == 1:
        return f"The NWB file is {paths[0]}."
    return f"The NWB files are in {session.output_dir}: {some_of([Path(path).name for path in paths])}."


def size(asked: Asked, known: Known) -> str:
    session = known.session
    dataset = session.dataset
    told = f"The recording is {size_text(dataset.total_size_bytes)}, in {count(dataset.file_count, 'file')}."
    if not session.outputs or known.unfinished():
        return sentences(
            told, "There is no finished NWB file to measure yet." if asked.has("nwb|output") else ""
        )
    written = sum(size_of(file) for output in session.outputs for file in files_below(Path(output.path)))
    share = f", or {written / dataset.total_size_bytes:.0%} of that" if dataset.total_size_bytes else ""
    return f"{told} The NWB output is {size_text(written)}{share}."


def length(asked: Asked, known: Known) -> str:
    seconds = known.stored.dataset.duration_seconds
    return f"The recording lasts {duration_text(seconds)}." if seconds else ""


def channels(asked: Asked, known: Known) -> str:
    number = known.stored.dataset.channel_count
    return f"The recording has {count(number, 'channel')} in all." if number else ""


def rate(asked: Asked, known: Known) -> str:
    hertz = known.stored.dataset.sampling_rate_hz
    return f"The recording's main signal is sampled at {rate_text(hertz)}." if hertz else ""


def outline(asked: Asked, known: Known) -> str:
    told = f"Its format is {known.stored.dataset.format}."
    return sentences(told, length(asked, known), channels(asked, known), rate(asked, known))
