"""The forms in which DANDI reads a species, an age range and a DOI rightly. Each says the same as its input."""

import math
import re

from nwbtui.core.ages import DURATION, days_in
from nwbtui.metadata.values.species import NAMED_AT_DANDI, TAXON_LINK, taxon_id


def species_for_dandi(species: str) -> str:
    taxon = None if species in NAMED_AT_DANDI else taxon_id(species)
    return f"{TAXON_LINK}{taxon}" if taxon else species


def lacks_taxon_link(species: str) -> bool:
    """Whether it is a Latin name that DANDI refuses, or, if it begins with "Mus", takes for the house mouse."""
    return bool(re.fullmatch(r"[A-Z][a-z]* [a-z]+", species)) and species not in NAMED_AT_DANDI


def age_for_dandi(age: str) -> str:
    """DANDI compares the ends of a range unit by unit. One that it would refuse is widened to whole units."""
    lower, _, upper = age.partition("/")
    if not (DURATION.fullmatch(lower) and DURATION.fullmatch(upper)) or days_in(lower) >= days_in(upper):
        return age
    first, last = (re.sub(r"[P\d.]", "", end) for end in (lower, upper))
    hours = "T" in first + last
    grows = not hours and len(first) <= len(last) and "DWMY".index(last[0]) > "DWMY".index(first[0])
    if grows or last.startswith(first):
        return age
    if set(first + last) <= {"Y", "M"}:
        form, amounts = "P{}M", [_months(lower), _months(upper)]
    else:
        form, amounts = (
            "PT{}H" if hours else "P{}D",
            [days_in(end) * (24 if hours else 1) for end in (lower, upper)],
        )
    return f"{form.format(math.floor(round(amounts[0], 6)))}/{form.format(math.ceil(round(amounts[1], 6)))}"


def doi_for_dandi(publication: str) -> str:
    """DANDI links only what is at doi.org. In a link, "#" and "?" would end the DOI."""
    found = re.fullmatch(r"doi: ?(10\.\d{4,9}/\S+)", publication)
    return "https://doi.org/" + found[1].replace("#", "%23").replace("?", "%3F") if found else publication


def _months(duration: str) -> float:
    return sum(float(n) * (12 if unit == "Y" else 1) for n, unit in re.findall(r"([\d.]+)([YM])", duration))
