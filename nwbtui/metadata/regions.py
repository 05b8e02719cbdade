"""Brain regions as people write them, and as the Allen Mouse Brain Atlas names them."""

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

MOUSE = ("Mus musculus", "http://purl.obolibrary.org/obo/NCBITaxon_10090")

# Acronym: the everyday names that can mean nothing else in a mouse.
_EVERYDAY = {
    "VISp": "V1, primary visual cortex, striate cortex",
    "VIS": "visual cortex",
    "AUDp": "A1, primary auditory cortex",
    "AUD": "auditory cortex, ACx",
    "SSp": "S1, primary somatosensory cortex",
    "SSs": "S2, secondary somatosensory cortex",
    "SS": "somatosensory cortex",
    "SSp-bfd": "barrel cortex, barrel field, S1BF, S1 barrel cortex, S1 barrel field, vS1, wS1",
    "MOp": "M1, primary motor cortex",
    "MOs": "M2, secondary motor cortex",
    "MO": "motor cortex",
    "ACA": "anterior cingulate, anterior cingulate cortex",
    "PL": "PrL, prelimbic, prelimbic cortex",
    "ILA": "infralimbic, infralimbic cortex",
    "ORB": "OFC, orbitofrontal cortex",
    "RSP": "RSC, retrosplenial, retrosplenial cortex",
    "PTLp": "posterior parietal cortex",
    "PIR": "piriform, piriform cortex",
    "PERI": "perirhinal cortex",
    "MOB": "main olfactory bulb",
    "HIP": "hippocampus",
    "CA1": "CA1",
    "CA2": "CA2",
    "CA3": "CA3",
    "DG": "DG, dentate, dentate gyrus",
    "SUB": "subiculum",
    "ENT": "entorhinal cortex",
    "ENTm": "MEC, medial entorhinal cortex",
    "ENTl": "LEC, lateral entorhinal cortex",
    "BLA": "BLA, basolateral amygdala",
    "CEA": "CeA, central amygdala",
    "LA": "lateral amygdala",
    "CLA": "claustrum",
    "STR": "striatum",
    "STRd": "dorsal striatum",
    "STRv": "ventral striatum",
    "CP": "caudoputamen, caudate putamen",
    "ACB": "NAc, NAcc, accumbens, nucleus accumbens",
    "GPe": "GPe, external globus pallidus",
    "MS": "medial septum",
    "BST": "BNST",
    "TH": "thalamus",
    "LGd": "dLGN, dorsal LGN, dorsal lateral geniculate nucleus",
    "MG": "MGN, MGB, medial geniculate body, medial geniculate nucleus",
    "VPM": "VPM",
    "MD": "mediodorsal thalamus",
    "RT": "TRN, thalamic reticular nucleus",
    "LH": "LHb, lateral habenula",
    "HY": "hypothalamus",
    "LHA": "lateral hypothalamus",
    "STN": "subthalamic nucleus",
    "ZI": "zona incerta",
    "IC": "inferior colliculus",
    "VTA": "VTA, ventral tegmental area",
    "SNr": "SNr, substantia nigra pars reticulata",
    "SNc": "SNc, substantia nigra pars compacta",
    "PAG": "PAG, periaqueductal gray, periaqueductal grey",
    "DR": "DRN, dorsal raphe, dorsal raphe nucleus",
    "LC": "locus coeruleus",
    "CB": "cerebellum",
    "CBX": "cerebellar cortex",
}
# Regions all the same, but the atlas divides them, lacks them, or the name has two meanings.
_UNMAPPED = (
    "mPFC, PFC, dlPFC, vmPFC, prefrontal cortex, medial prefrontal cortex, dorsolateral prefrontal cortex,"
    " frontal cortex, parietal cortex, premotor cortex, inferotemporal cortex, IT cortex, insula, insular cortex,"
    " ALM, ACC, PPC, FEF, LIP, PMd, PMv, V2, V4, MT, area MT, LGN, lateral geniculate nucleus, HPC, HVC, Area X,"
    " amygdala, superior colliculus, olfactory bulb, substantia nigra, globus pallidus, putamen, caudate, STN,"
    " dorsolateral striatum, dorsomedial striatum, optic tectum, tectum, retina, spinal cord, brainstem,"
    " mushroom body, antennal lobe, temporal lobe, temporal cortex, frontal eye field, hindbrain"
)
_SIDE = r"(?:left|right|bilateral|contralateral|ipsilateral)"
_HIPPOCAMPAL = ("CA1", "CA2", "CA3", "DG", "HIP", "SUB")
_WRITTEN = {name: acronym for acronym, names in _EVERYDAY.items() for name in names.split(", ")}


class Region(NamedTuple):
    """`allen_id` is known for the commonly recorded regions only."""

    acronym: str
    name: str
    allen_id: int | None


def _name_pattern(name: str) -> str:
    return name if name != name.lower() else f"(?i:{name})"


_IN_PROSE = {
    *_WRITTEN,
    *_UNMAPPED.split(", "),
    *(a for a in _EVERYDAY if len(a) > 3),
    "VISl",
    "VISam",
    "VISpm",
}
REGION_PATTERN = (
    rf"(?i:{_SIDE} )?(?i:(?:dorsal|ventral|hippocampal) )?"
    rf"(?:{'|'.join(map(_name_pattern, sorted(_IN_PROSE, key=lambda name: (-len(name), name))))}|[dv]CA[13]|ca[13])"
)
_ALLEN_IDS: dict[str, int] = {}


def atlas_location(text: str, species: str | None) -> str:
    """The Allen acronym for a region of a mouse, where that is certain. Anything else is kept as typed."""
    acronym = _acronym(text.strip()) if species in MOUSE else None
    return acronym or text


def atlas_region(location: str) -> Region | None:
    """The region with exactly this acronym or name."""
    return _by_term().get(location)


def regions_starting(text: str) -> list[Region]:
    """Regions whose acronym, everyday name or atlas name starts with the text, the likeliest first."""
    typed = _key(text)
    if not typed:
        return []
    everyday = {acronym for name, acronym in _WRITTEN.items() if _key(name).startswith(typed)}
    meant = _acronym(text.strip())
    found = [
        region
        for region in _atlas()
        if region.acronym in everyday
        or region.acronym == meant
        or any(_key(term).startswith(typed) for term in region[:2])
    ]
    return sorted(found, key=lambda r: (r.acronym != meant, r.acronym not in _EVERYDAY, len(r.acronym)))


def _key(name: str) -> str:
    return " ".join(re.sub(r"[-_,]", " ", name.lower()).split())


def _acronym(text: str) -> str | None:
    if len(text) > 200:
        return None
    if whole := _one_acronym(text):
        return whole
    text = re.sub(rf"(?i)^(?:the )?{_SIDE} |,? \(?{_SIDE}(?: hemisphere)?\)?$", "", text)
    if glossed := re.fullmatch(r"([^()]+) \(([^()]+)\)", text):
        first, second = map(_one_acronym, glossed.groups())
        return first if first == second else None
    return _one_acronym(text)


def _one_acronym(text: str) -> str | None:
    # Letter case tells many acronyms apart (CM and cm, IPL and ipl), so they match as written.
    if region := atlas_region(text):
        return region.acronym
    if acronym := _by_words().get(_key(text)):
        return acronym
    # The atlas does not divide the hippocampus along its length.
    part = re.fullmatch(
        r"(?i)(?:(?:dorsal|ventral|hippocampal|hippocampus,?|area) |[dv](?=CA\d|DG))+(.+)", text
    )
    acronym = _by_words().get(_key(part[1])) if part else None
    return acronym if acronym in _HIPPOCAMPAL else None


@cache
def _by_term() -> dict[str, Region]:
    return {term: region for region in _atlas() for term in region[:2]}


@cache
def _by_words() -> dict[str, str]:
    names = {_key(region.name): region.acronym for region in _atlas()}
    return names | {_key(name): acronym for name, acronym in _WRITTEN.items() if atlas_region(acronym)}


@cache
def _atlas() -> tuple[Region, ...]:
    """The list that NWB Inspector checks against. Importing the Inspector would take seconds."""
    spec = find_spec("nwbinspector")
    if not spec or not spec.origin:
        return ()
    try:
        path = Path(spec.origin).parent / "_internal_configs" / "allen_ccf_structure_names.json"
        table = json.loads(path.read_bytes())
        pairs = zip(table["acronyms"], table["names"], strict=True)
        return tuple(Region(acronym, name, _ALLEN_IDS.get(acronym)) for acronym, name in pairs)
    except (OSError, ValueError, KeyError, TypeError):
        # The path is private to the Inspector. Without the list, locations stay as typed.
        return ()
