"""Takes into a session the metadata that someone else has put into one of its files."""

from collections.abc import Container, Mapping
from datetime import datetime, time

from nwbtui.core.evidence import Claim
from nwbtui.core.places import read_places
from nwbtui.core.public_json import FIELDS
from nwbtui.core.session import Session
from nwbtui.core.text import printable
from nwbtui.core.work import Output, Plain
from nwbtui.evidence.gather import weigh
from nwbtui.metadata.fields import START, label_of
from nwbtui.metadata.values.parse import Parsed
from nwbtui.store.store import Store

FROM_FILE = "the NWB file"
# A reader may fill these by itself, for each device or electrode.
_READERS_TOO = ("device_name", "manufacturer", "recording_location")
_BIRTH = "date_of_birth"


def key_of(session: Session, output: Output, field: str) -> str:
    """Each experiment has its own start. The first one's moves the others with it, as it does in the chat."""
    own = f"{START}.{output.label}"
    later = output.label != next(iter(session.evidence.starts), output.label)
    return own if field == START and (later or own in session.given) else field


def adopt(
    store: Store, session: Session, output: Output, values: Mapping[str, Plain], fixed: Container[str]
) -> None:
    """`values` are the file's, and `fixed` the targets in its history. The caller holds the store, and saves.

    A field that the session has itself changed since is left to the session.
    """
    ours, pending = session.values_for(output.label), session.unapplied(output)
    claims: dict[str, Claim] = {}
    for field in () if session.preview else FIELDS:
        value, key = values.get(field), key_of(session, output, field)
        if output.applied:
            theirs = field not in pending
        else:
            # Nothing says what was written, so only a fix outweighs the notes.
            theirs = key not in session.given and (field in fixed or field not in ours)
        if field in _READERS_TOO and not (field in fixed or field in ours):
            continue
        if field == "recording_location" and read_places(str(ours.get(field) or "")):
            # The file's list of areas does not say which probe has which.
            continue
        if field == START and field not in fixed:
            # Only a fix moves the file's clock together with its start.
            continue
        changed = theirs and _as_stored(field, value) != _as_stored(field, ours.get(field))
        if changed and (claim := _claim(key, value, output.label)):
            claims[field] = claim
    if not claims:
        return
    weigh(store, session, map(Parsed, claims.values()))
    now = session.values_for(output.label)
    if output.applied:
        for field in claims:
            same = _as_stored(field, now.get(field)) == _as_stored(field, values.get(field))
            output.applied[field] = now.get(field) if same else values.get(field)
        output.applied = {field: value for field, value in output.applied.items() if value is not None}
    labels = ", ".join(map(label_of, claims))
    store.post(session.id, "conversion", f"Taken from {output.path}, where it was changed: {labels}.")


def claims_in(values: Mapping[str, Plain], fields: Container[str]) -> dict[str, Claim]:
    """What a file says of those of `fields` that one answer can stand for."""
    found = {field: _claim(field, values.get(field), "") for field in FIELDS if field in fields}
    return {field: claim for field, claim in found.items() if claim}


def _claim(key: str, value: Plain, label: str) -> Claim | None:
    """None for a value that no answer would give back as it is."""
    field = key.partition(".")[0]
    if field in (START, _BIRTH) and (value or field == START):
        if not (moment := _moment(value)):
            return None
        value = moment.date().isoformat() if field == _BIRTH and moment.time() == time() else value
    elif field == "recording_location" and "; " in str(value):
        return None
    elif field == "session_id" and label and value:
        if not str(value).endswith(f"-{label}"):
            return None
        value = str(value).removesuffix(f"-{label}")
    return Claim(
        field=key, value=value, confidence="high" if value else "empty", source=FROM_FILE, origin="file"
    )


def _as_stored(field: str, value: Plain) -> object:
    """Equal for an answer and for what a file makes of it."""
    if field in (START, _BIRTH) and (moment := _moment(value)):
        return moment if field == START else moment.replace(tzinfo=None)
    text = printable("; ".join(value) if isinstance(value, list) else value or "")
    if field == "device_name":
        return text.translate(str.maketrans("/\\:", "---")).strip(".")
    return "" if field == "recording_location" and text.lower() == "unknown" else text


def _moment(value: Plain) -> datetime | None:
    try:
        return datetime.fromisoformat(str(value))
    except ValueError:
        return None
