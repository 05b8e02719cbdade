"""What the names of a recording's folders say."""

import re
import unicodedata
from pathlib import Path

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.evidence import Evidence
from nwbtui.core.public_json import FIELDS
from nwbtui.metadata.fields import read_label
from nwbtui.metadata.notes.about import About
from nwbtui.metadata.notes.locate import LEVELS_ABOVE, RIG_LEVEL, absolute
from nwbtui.metadata.notes.statements import Statement, evidence_of

_MOST_SLOTS = 8
_STAMP = re.compile(r"(?<!\d)(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:[-_T ]\d\d[-_.]?\d\d[-_.]?\d\d)?(?!\d)")


def near_names(recording: Path | None) -> list[str]:
    """The recording's name and those of the folders above it, the nearest first."""
    if recording is None:
        return []
    names = [name for name in reversed(_parts(recording)) if not RIG_LEVEL.fullmatch(name)]
    return names[: LEVELS_ABOVE + 2]


def _parts(recording: Path) -> list[str]:
    path = absolute(recording)
    return list(map(_composed, [*path.parts[1:-1], path.stem if path.is_file() else path.name]))


def _composed(name: str) -> str:
    """macOS may store an accent apart from its letter."""
    return unicodedata.normalize("NFC", name)


def stands_in(word: str, name: str) -> bool:
    """Whether an id is a whole token of a folder's name: m1 is not in m12, nor 12 in 2024-03-12."""
    word, name = _composed(word).casefold(), _composed(name).casefold()
    if word == name:
        return True
    if not all(piece in name for piece in re.findall(r"\d+|[^\W\d_]+", word)):
        return False
    if not _STAMP.search(word):
        name = _STAMP.sub("/", name)
    if len(word) < 3 and not re.fullmatch(r"[a-z]\d", word):
        before = r"(?:sub|ses|session|subject|mouse|rat|animal|monkey)[-_ ]?"
    else:
        before = r"(?:(?:sub|subject|mouse|rat|animal)[-_ ]?)?"
    token = "[-_ ]?".join(map(re.escape, re.findall(r"\d+(?:[-_]\d+)*|[^\W\d_]+|[^\w\s-]", word)))
    return bool(token) and re.search(rf"(?<![^\W_]){before}{token}(?![^\W_])", name) is not None


def path_evidence(about: About) -> Evidence:
    patterns = [_compiled(pattern) for pattern in about.patterns]
    if about.recording is None:
        return Evidence()
    parts = _parts(about.recording)
    while len(parts) > 1 and RIG_LEVEL.fullmatch(parts[-1]):
        parts.pop()
    whole = list(map(_composed, absolute(about.recording).parts[1:]))
    texts = ["/".join(each) for each in (parts, _parts(about.recording), whole)]
    statements = []
    for pattern, labels in patterns:
        if found := next(filter(None, map(pattern.search, texts)), None):
            quote = found[0].lstrip("/")
            statements += [Statement(*pair, 0, quote) for pair in zip(labels, found.groups(), strict=True)]
    for field, prefix in (("subject_id", "sub"), ("session_id", "ses")):
        if not any((label := read_label(each.label)) and label.field == field for each in statements):
            for name in near_names(about.recording):
                if named := re.search(rf"(?:^|_){prefix}-([^\W_]+(?:-[^\W_]+)*)", name):
                    statements.append(Statement(field, re.sub(r"-ses-.*", "", named[1]), 0, name))
                    break
    return _said_by_path(statements)


def folder_evidence(pattern: str, names: str) -> Evidence | None:
    """What a pattern, which need name no field, makes of all of `names`. None if they do not fit it."""
    regex, labels = _compiled(pattern, needs_field=False)
    if not (found := regex.fullmatch(_composed(names))):
        return None
    return _said_by_path([Statement(*pair, 0, names) for pair in zip(labels, found.groups(), strict=True)])


def _said_by_path(statements: list[Statement]) -> Evidence:
    evidence = evidence_of(statements, "path", None)
    for claim in evidence.claims:
        claim.source, claim.origin, claim.file, claim.line = "the path", "path", None, None
    return evidence


def _compiled(pattern: str, needs_field: bool = True) -> tuple[re.Pattern[str], list[str]]:
    def refusal(cause: str) -> NwbtuiError:
        remedies = ['Write it like "{subject_id}/{session_id}".', f"The fields are: {', '.join(FIELDS)}."]
        return NwbtuiError("bad_pattern", f'Cannot use the path pattern "{pattern}": {cause}.', remedies)

    pieces = re.split(r"(\{[^{}]*\}|\*+)", pattern.replace("\\", "/").strip("/"))
    if re.search("[{}]", "".join(pieces[::2])):
        raise refusal("a brace is not matched")
    if "" in pieces[2:-1:2]:
        raise refusal("nothing shows where one part ends and the next begins")
    if len(pieces) // 2 > _MOST_SLOTS:
        raise refusal(f"it has over {_MOST_SLOTS} parts")
    labels, regex = [], ""
    for at, piece in enumerate(pieces):
        if not at % 2:
            regex += re.escape(piece)
        elif piece.startswith("*"):
            regex += "[^/]*"
        elif label := read_label(piece[1:-1]):
            labels.append(piece[1:-1] if label.unit or label.field == "session_start_time" else label.field)
            regex += "([^/]+?)"
        else:
            raise refusal(f"{piece} is not a field")
    if needs_field and not labels:
        raise refusal("it names no field")
    return re.compile(rf"(?:^|/){regex}$", re.IGNORECASE), labels
