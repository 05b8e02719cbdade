"""Brain areas by probe, in words that no label introduces: "imec0 is in VISp"."""

import re

from nwbtui.core.places import LINK_PATTERN, PLACE_PATTERN, PROBE_PATTERN, places_text, read_places
from nwbtui.metadata.values.regions import MOUSE, REGION_PATTERN, atlas_location, atlas_region

_REGION = rf"(?:{REGION_PATTERN}|[A-Z][\w-]*(?:/[\dab]+)?)(?![\w-])"
_MORE = rf"(?:(?:, | and | ?/ ?)(?!{PLACE_PATTERN}){_REGION})*"
_STATED = re.compile(rf"(?P<place>{PLACE_PATTERN}){LINK_PATTERN}(?P<area>{_REGION}{_MORE})")
_IN_DOUBT = re.compile(
    r"(?i)\b(?:not|never|no|or|if|will|should|maybe|probably|aimed|missed|planned|yesterday|previous\w*|last)\b"
    r"|n't\b|\?"
)

_ANATOMICAL = re.compile(
    r"[A-Z]\w*[A-Z\d]|(?i:cort(?:ex|ic)|ctx|nucle|gyr|sulc|lob[eu]|gangli|layer|brain|area|nerve|bulb|horn|tract"
    r"|campu|campal|thalam|striat|cerebell|collicul|medull|\bpons|crus|vermis|sept|habenul|raphe|pall?i[du]|pulvinar"
    r"|cephal|frontal|temporal|parietal|occipital|motor|visual|auditory|sensory|body|complex|field|zone)"
)


def stated_places(text: str) -> tuple[str, str]:
    """The places, each with an area that is known as a region, and the words that are left."""
    found = (
        [] if _IN_DOUBT.search(text) else [each for each in _STATED.finditer(text) if _is_area(each["area"])]
    )
    if not found or not re.match(PROBE_PATTERN, found[0]["place"]):
        return "", text
    for each in found:
        text = text.replace(each[0], " ", 1)
    return places_text(read_places("; ".join(f"{each['place']}: {each['area']}" for each in found))), text


def atlas_places(text: str, species: str | None) -> str:
    """One area, or one for each place, under the atlas's names where those are certain."""
    places = {place: atlas_location(area, species) for place, area in read_places(text).items()}
    return places_text(places) or atlas_location(text, species)


def names_a_region(text: str) -> bool:
    """Whether a text holds a brain region that is known, or gives an area for each probe."""
    words = (text, *re.findall(r"[\w-]{2,}", text[:200]))
    known = re.search(rf"(?<![^\W_])(?:{REGION_PATTERN})(?![^\W_])", text[:200])
    return bool(
        known or read_places(text) or any(atlas_region(atlas_location(each, MOUSE[0])) for each in words)
    )


def may_name_a_region(text: str) -> bool:
    """Also true of an abbreviation or a word of anatomy that no list here has, but not of "Europe"."""
    return names_a_region(text) or len(text) <= 3 or _ANATOMICAL.search(text[:200]) is not None


def _is_area(text: str) -> bool:
    names = [text] if atlas_region(text) else re.split(r", | and | ?/ ?", text)
    return all(atlas_region(name) or re.fullmatch(REGION_PATTERN, name) for name in names)
