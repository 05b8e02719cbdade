"""Species by their common and Latin names."""

import re
from difflib import get_close_matches

from nwbtui.metadata.values.parsed import Reading, Unusable

C_ELEGANS = "Caenorhabditis elegans"
TAXON_LINK = "http://purl.obolibrary.org/obo/NCBITaxon_"
# DANDI knows these by name. For any other, a file must hold the link.
NAMED_AT_DANDI = (
    "Mus musculus", "Homo sapiens", "Rattus norvegicus", "Rattus rattus", "Macaca mulatta", "Macaca nemestrina",
    "Macaca radiata", "Callithrix jacchus", "Drosophila melanogaster", "Danio rerio", C_ELEGANS,
    "Meriones unguiculatus", "Polistes fuscatus",
)  # fmt: skip

# Latin name: its NCBI Taxonomy id, and its common names.
_COMMON = {
    "Mus musculus": (10090, "mouse, mice, house mouse, lab mouse, laboratory mouse"),
    "Rattus norvegicus": (10116, "rat, rats, norway rat, brown rat, lab rat, laboratory rat"),
    "Homo sapiens": (9606, "human, humans"),
    "Macaca mulatta": (9544, "rhesus, rhesus macaque, rhesus monkey"),
    "Macaca fascicularis": (9541, "cynomolgus, cynomolgus macaque, cynomolgus monkey, crab-eating macaque"),
    "Macaca nemestrina": (9545, "pig-tailed macaque, pigtail macaque"),
    "Macaca fuscata": (9542, "japanese macaque"),
    "Callithrix jacchus": (9483, "marmoset, marmosets, common marmoset"),
    "Danio rerio": (7955, "zebrafish, zebra fish"),
    "Drosophila melanogaster": (7227, "fruit fly, drosophila"),
    C_ELEGANS: (6239, "c elegans"),
    "Mustela putorius": (9668, "ferret, ferrets"),
    "Meriones unguiculatus": (10047, "gerbil, mongolian gerbil"),
    "Cavia porcellus": (10141, "guinea pig"),
    "Mesocricetus auratus": (10036, "syrian hamster, golden hamster"),
    "Microtus ochrogaster": (79684, "prairie vole"),
    "Peromyscus maniculatus": (10042, "deer mouse"),
    "Heterocephalus glaber": (10181, "naked mole rat"),
    "Oryctolagus cuniculus": (9986, "rabbit"),
    "Felis catus": (9685, "cat"),
    "Canis familiaris": (9615, "dog"),
    "Sus scrofa": (9823, "pig, pigs, minipig"),
    "Ovis aries": (9940, "sheep"),
    "Taeniopygia guttata": (59729, "zebra finch, zebra finches"),
    "Gallus gallus": (9031, "chicken"),
    "Columba livia": (8932, "pigeon, pigeons"),
    "Tyto alba": (56313, "barn owl"),
    "Xenopus laevis": (8355, "african clawed frog"),
    "Rousettus aegyptiacus": (9407, "egyptian fruit bat"),
    "Eptesicus fuscus": (29078, "big brown bat"),
    "Apis mellifera": (7460, "honey bee, honeybee"),
}
_MACAQUES = ("Macaca mulatta", "Macaca fascicularis", "Macaca nemestrina")
_BROAD = {
    "macaque": _MACAQUES,
    "monkey": (*_MACAQUES, "Callithrix jacchus"),
    "rodent": ("Mus musculus", "Rattus norvegicus"),
}
_MOUSE_STRAINS = r"c57\S*|balb\S*|cd-?1"
STRAIN_PATTERN = rf"{_MOUSE_STRAINS}|long[ -]evans|sprague[ -]dawley|wistar|lister[ -]hooded"
_QUALIFIER = rf"\b(?:{STRAIN_PATTERN}|adult|juvenile|larval|transgenic|wild[ -]?type)(?!\w)"
# Two English words can have the shape of a Latin name.
_ENGLISH = re.compile(
    r"\b(?:not?|an?|the|it|is|was|my|our|see|ask|as|in|to|of|same|some|one|two|just|good|thank|you|me|yet"
    r"|please|hello|what|wild|type|animal|species|male|female|unknown|know|sure|later|check|go|try|that|this"
    r"|fish|bird|bat|fly|worm|frog|shrew|squirrel|vole|hamster|finch|owl|primate|dragon|turtle|lizard)\b"
)


def _key(name: str) -> str:
    return " ".join(re.sub(r"[._-]", " ", name.lower()).split())


_LATIN = {
    _key(name): latin
    for latin, (_, common) in _COMMON.items()
    for name in (latin, f"{latin[0]} {latin.split()[1]}", *common.split(", "))
}
SPECIES_PATTERN = "|".join(
    name.replace(" ", r"(?:\.? |[.-])") for name in sorted([*_LATIN, *_BROAD], key=len, reverse=True)
)


def latin_name(name: str) -> str | None:
    return _LATIN.get(_key(name))


def species_of_strain(strain: str) -> str:
    """Of a strain that fits STRAIN_PATTERN."""
    return "Mus musculus" if re.fullmatch(_MOUSE_STRAINS, strain.lower()) else "Rattus norvegicus"


def taxon_id(species: str) -> int | None:
    """The NCBI Taxonomy id of a species as a file names it."""
    if link := re.fullmatch(r"http://purl\.obolibrary\.org/obo/NCBITaxon_([0-9]{1,12})", species):
        return int(link[1])
    return _COMMON[species][0] if species in _COMMON else None


def linked_name(link: str) -> str | None:
    """The Latin name of a species that nwbtui knows, from its link."""
    return next((latin for latin, (taxon, _) in _COMMON.items() if link == f"{TAXON_LINK}{taxon}"), None)


def species_as_shown(species: str) -> str:
    """A link that stands in a file only for DANDI's sake is shown as the Latin name."""
    latin = linked_name(species)
    return latin if latin and latin not in NAMED_AT_DANDI else species


def read_species(text: str) -> Reading:
    taxon = r"(?:https?://purl\.obolibrary\.org/obo/)?ncbi ?(?:taxon|:txid)[_:]?([0-9]+)"
    if number := re.fullmatch(taxon, text.lower()):
        return Reading(species_as_shown(f"{TAXON_LINK}{number[1]}"))
    text = re.sub(r"^([A-Z][a-z]+)_(?=[a-z]+$)", r"\1 ", text)
    name = _key(re.sub(_QUALIFIER, "", text.lower())).strip(" ,")
    if name in _LATIN:
        return Reading(_LATIN[name])
    if name in _BROAD:
        return Reading(choices=_BROAD[name])
    near = next((_LATIN[match] for match in get_close_matches(name, _LATIN, 1, 0.8)), None)
    latin = re.fullmatch(r"([A-Z][a-z]+ [a-z]{2,})( [a-z]{3,})?", text)
    common = any(word in _LATIN or word in _BROAD for word in name.split()[1:] or [name])
    if not latin or _ENGLISH.search(name) or (common and name.split()[0] != "drosophila"):
        raise Unusable("it is neither a common name that nwbtui knows nor a Latin genus and species", near)
    if latin[2]:
        return Reading(latin[1], warning=f"NWB takes a genus and species, so {text} is given as {latin[1]}.")
    advice = f"Did you mean {near}?" if near else "Check its spelling."
    return Reading(text, warning=f"{text} is not in nwbtui's list of species, and is kept as typed. {advice}")
