"""Brain areas by probe, shank or stretch of a probe, as in "imec0: VISp; imec1 shank 2 0-1200 um: CA1".

In such a text, an area that comes first with no place is that of every other electrode.
"""

import re
from collections.abc import Mapping, Sequence

from nwbtui.core.review import Electrode

EVERYWHERE = ""
_NUMBER = r"\d{1,5}(?:\.\d{1,3})?"
PROBE_PATTERN = r"(?i:imec[ _]?\d{1,4}|probe[ _]?\d{1,2})|(?i:probe|port)[ _]?[A-Z]|(?i:probe)[a-h]"
_SHANK = r"(?i:shank)[ _]?(\d{1,2})"
_SPAN = rf"({_NUMBER}) ?(?:[uµμm]m)? ?(?:-|–|to) ?({_NUMBER}) ?([uµμm]m|microns?)"
_PLACE = re.compile(rf"(.*?)[ :,]*(?:{_SHANK})?[ :,]*(?:{_SPAN})?")
# A place that needs no colon to be told from an area.
PLACE_PATTERN = (
    rf"(?<![\w-])(?=\w)(?:(?:{PROBE_PATTERN})(?:[ :]{{1,2}}{_SHANK})?(?:[ :]{{1,2}}{_SPAN})?"
    rf"|{_SHANK}(?:[ :]{{1,2}}{_SPAN})?|{_SPAN})(?![\w-])"
)
LINK_PATTERN = (
    r"(?i:[ _](?:location|(?:brain )?(?:area|region)))?"
    r"(?: ?(?:[:=]|->|→) ?| [-–] | (?:(?:is|was|lies|went) )?(?:inserted )?(?:in|into) (?:the )?| (?:is|was) | )"
)
_ITEM = re.compile(rf"(?P<place>{PLACE_PATTERN}){LINK_PATTERN}(?P<area>.+)")
_AREA_FIRST = re.compile(rf"(?P<area>.+?) (?:\(|on |for )(?P<place>{PLACE_PATTERN})\)?")
_NAMED = re.compile(r"(?P<place>[^:]{1,80}): (?P<area>.+)")
_BREAK = re.compile(rf" ?[;\n] ?|(?:,? and|,) (?={PLACE_PATTERN})")
_LONGEST = 20_000


def read_places(text: str) -> dict[str, str]:
    """Each place's area. Empty for a text that is one area for all."""
    if len(text) > _LONGEST:
        return {}
    text = text.strip().rstrip(".")
    if places := _read_all(re.split(r" ?[;,] ?| and ", text), _AREA_FIRST):
        return places
    cuts = [0, *(end for found in _BREAK.finditer(text) for end in found.span()), len(text)]
    items = [text[start:stop] for start, stop in zip(cuts[::2], cuts[1::2], strict=True)]
    if places := _read_all(items, _ITEM, _NAMED):
        return places
    places = _read_all(items[1:], _ITEM, _NAMED) if "; " in text else {}
    return places and {EVERYWHERE: items[0], **places}


def places_text(places: Mapping[str, str]) -> str:
    ordered = sorted(places.items(), key=lambda item: item[0] != EVERYWHERE)
    return "; ".join(f"{place}: {area}" if place else area for place, area in ordered)


def is_plainly_a_place(place: str) -> bool:
    """As against the "left" of "left: CA1", which is one only in a file with a group of that name."""
    return bool(re.fullmatch(rf"{PLACE_PATTERN}|[\d, -]+", place))


def with_places(earlier: str, later: str) -> str:
    """What is said of one probe leaves what was said of the others."""
    if not (earlier and (places := read_places(later))) or EVERYWHERE in places:
        return later
    keys = set(map(place_key, places))
    before = read_places(earlier) or {EVERYWHERE: earlier}
    return places_text(
        {place: area for place, area in before.items() if place_key(place) not in keys} | places
    )


def place_key(place: str) -> str:
    return re.sub(r"[ _:]", "", place).casefold()


def areas_by_row(electrodes: Sequence[Electrode], places: Mapping[str, str]) -> dict[int, str]:
    """A smaller place wins over one that holds it."""
    found = sorted(
        ((rows_at(electrodes, place), area) for place, area in places.items()), key=lambda each: -len(each[0])
    )
    return {row: area for rows, area in found for row in rows}


def rows_at(electrodes: Sequence[Electrode], place: str) -> list[int]:
    """A group's name wins over anything else that is written the same way. Empty where there are none."""
    if place == EVERYWHERE:
        return list(range(len(electrodes)))
    if rows := [row for row, each in enumerate(electrodes) if each.group == place]:
        return rows
    if re.fullmatch(r"[\d, -]+", place):
        return _numbered(place, len(electrodes))
    if not (parts := _PLACE.fullmatch(place[:200].strip())) or not any(parts.groups()):
        return []
    probe, shank, first, last, unit = parts.groups()
    groups = {group for group in {each.group for each in electrodes} if not probe or _is_of(group, probe)}
    low, high = sorted(float(each or 0) * (1000 if unit == "mm" else 1) for each in (first, last))
    return [
        row
        for row, each in enumerate(electrodes)
        if each.group in groups
        and (shank is None or int(shank) == (each.shank or 0))
        and (unit is None or (each.height_um is not None and low <= each.height_um <= high))
    ]


def _read_all(items: Sequence[str], *patterns: re.Pattern[str]) -> dict[str, str]:
    places: dict[str, str] = {}
    probe = ""
    for item in filter(None, map(str.strip, items)):
        found = next(filter(None, (pattern.fullmatch(item) for pattern in patterns if len(item) < 400)), None)
        if not found:
            return {}
        place = found["place"].replace(":", " ").replace("  ", " ")
        # In "imec0 shank 0 CA1, shank 1 CA3", both shanks are imec0's.
        parts = _PLACE.fullmatch(place)
        if parts and parts[1]:
            probe = parts[1]
        elif probe:
            place = f"{probe} {place}"
        area = found["area"].strip(" ,")
        places[place] = f"{places[place]}, {area}" if places.get(place, area) != area else area
    return places


def _is_of(group: str, probe: str) -> bool:
    """Open Ephys has a group for each band, as in ProbeA-AP. Intan's are its ports."""
    if place_key(group) in (place_key(probe), place_key(probe).removeprefix("port")):
        return True
    words = "[ _]?".join(map(re.escape, re.findall(r"\d+|\D", place_key(probe))))
    return bool(re.search(rf"(?i)(?<![a-z\d]){words}(?![a-z\d])", "imec0" if group == "imec" else group))


def _numbered(place: str, total: int) -> list[int]:
    rows: set[int] = set()
    for part in place.split(","):
        span = re.fullmatch(r" *([0-9]{1,9}) *(?:- *([0-9]{1,9}) *)?", part)
        if not span or not int(span[1]) <= int(span[2] or span[1]) < total:
            return []
        rows.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    return sorted(rows)
