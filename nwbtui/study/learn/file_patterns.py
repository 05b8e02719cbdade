"""Patterns that will find one session's file under the name that it has in the others."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from nwbtui.recordings.patterns import fits

_BREAKS = re.compile(r"([_\-. ]+)")


def patterns_for(
    name: str,
    is_folder: bool,
    own_words: Sequence[str],
    here: Sequence[str],
    elsewhere: Sequence[Sequence[str]],
) -> dict[str, list[str]]:
    """The best first, each with the other names `here` that it matches.

    `own_words` belong to this session alone, as its subject's id does. `elsewhere` has the names in other sessions.
    """
    path, words = PurePosixPath(name), {each.casefold() for word in own_words for each in _BREAKS.split(word)}
    if is_folder:
        forms = [f"**/{_starred(path.name, words, 3)}", f"**/{_starred(path.name, words, 1)}"]
    else:
        forms = [
            "/".join([*(_starred(folder, words, digits) for folder in path.parts[:-1]), each])
            for each in _names(path, words)
            for digits in (1, 3)
        ]
    forms.append("/".join(_starred(part, words, 3) for part in path.parts))

    def sessions(pattern: str) -> int:
        return sum(len(matched(pattern, names)) == len(matched(pattern, here)) for names in elsewhere)

    # Other sessions may have more or fewer of a part that comes later, as sortings do.
    ranked = forms if is_folder else sorted(forms, key=lambda pattern: -sessions(pattern))
    return {each: [other for other in matched(each, here) if other != name] for each in (*ranked, name)}


def matched(pattern: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if fits(name.split("/"), pattern)]


def _names(path: PurePosixPath, words: set[str]) -> list[str]:
    """From the likeliest to hold in another session."""
    video, tracker, model = path.stem.rpartition("DLC")
    if tracker:
        ending = "_filtered" * model.endswith("_filtered") + path.suffix
        videos = ["*", *_stems(video, words)]
        return [_single(f"{each}DLC*{last}{ending}") for last in ("", model[-1:]) for each in videos]
    return [f"{each}{path.suffix}" for each in (*_stems(path.stem, words), "*")]


def _stems(stem: str, words: set[str]) -> list[str]:
    stems = []
    for digits in (1, 3):
        starred = _starred(stem, words, digits)
        last = re.search(r"[_\-. ]?[^_\-. *]+(?:[_\-. ]\*)?$", starred)
        stems += [_single(f"*{last[0]}") if last and last.start() else starred, starred]
    return [each for each in stems if each != "*"]


def _starred(name: str, words: set[str], digits: int) -> str:
    """With * for the session's own words, and for each number of so many digits or more."""
    pieces = _BREAKS.split(name)
    for at, piece in enumerate(pieces):
        if not at % 2 and piece and piece.casefold() in words:
            pieces[at] = "*"
    return _single(re.sub(rf"\d{{{digits},}}(?:[_\-.T]\d\d+)*", "*", "".join(pieces)))


def _single(pattern: str) -> str:
    return re.sub(r"\*(?:[_\-. ]*\*)+", "*", pattern)
