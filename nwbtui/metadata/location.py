"""Weighs the claims on the brain area place by place, so that those on different probes add up."""

from nwbtui.core.evidence import Claim
from nwbtui.core.places import EVERYWHERE, place_key, places_text, read_places
from nwbtui.metadata.values.regions import MOUSE, atlas_location
from nwbtui.metadata.verdict import Verdict, weigh

LOCATION = "recording_location"


def weigh_location(claims: list[Claim], given: Claim | None) -> Verdict:
    said = read_places(given.text) if given else {}
    told = [(claim, read_places(claim.text)) for claim in claims]
    if not (said if given else any(places for _, places in told)):
        return weigh(LOCATION, claims, given)
    # A remembered or a header's area is about the whole recording, and no guide to the probes left unnamed.
    told = [(claim, places) for claim, places in told if places or claim.origin == "notes"]
    every = (place for places in (*(places for _, places in told), said) for place in places)
    names = {place_key(place): place for place in (EVERYWHERE, *every)}
    verdicts = {}
    for key, place in names.items():
        own = [each for claim, places in told if (each := _about(claim, places, key))]
        verdicts[place] = weigh(LOCATION, own, given and _about(given, said, key))
        if place and (doubt := verdicts[place].doubt):
            return Verdict(doubt=doubt._replace(choices=tuple(f"{place}: {each}" for each in doubt.choices)))
    values = {place: verdict.value for place, verdict in verdicts.items() if verdict.value}
    areas = {place: value.text for place, value in values.items()}
    named = {atlas_location(area, MOUSE[0]) for place, area in areas.items() if place}
    # "We recorded from V1" says nothing of imec1, once imec0 is known to be the probe in V1.
    if EVERYWHERE not in said and atlas_location(areas.get(EVERYWHERE, ""), MOUSE[0]) in named:
        del areas[EVERYWHERE], values[EVERYWHERE]
    warnings = tuple(each for verdict in verdicts.values() for each in verdict.warnings)
    if not values:
        return Verdict(warnings=warnings)
    leading = max(values.values(), key=lambda value: value.origin == "user")
    update = {
        "value": places_text(areas),
        "source": ", ".join(dict.fromkeys(value.source or "" for value in values.values())),
        "quote": "\n".join(dict.fromkeys(value.quote or "" for value in values.values())),
    }
    return Verdict(leading.model_copy(update=update), warnings=warnings)


def _about(claim: Claim, places: dict[str, str], key: str) -> Claim | None:
    if not places:
        return claim if key == EVERYWHERE else None
    area = next((area for place, area in places.items() if place_key(place) == key), None)
    return claim.model_copy(update={"value": area}) if area else None
