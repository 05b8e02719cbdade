"""What DANDI refuses or misreads, though the Inspector passes it."""

from collections.abc import Iterator

import h5py

from nwbtui.core.public_json import Issue
from nwbtui.core.text import printable
from nwbtui.metadata.values.dandi_forms import age_for_dandi, doi_for_dandi, lacks_taxon_link
from nwbtui.nwb.edit.fields import DATASETS, texts_in

_SUBJECT = "/general/subject"


def dandi_issues(file: h5py.File) -> Iterator[Issue]:
    def stored(field: str) -> list[str]:
        return texts_in(found) if isinstance(found := file.get(DATASETS[field]), h5py.Dataset) else []

    for species in filter(lacks_taxon_link, stored("species")):
        message = f"DANDI does not know {species} by name, and needs its NCBI Taxonomy link instead."
        yield Issue(severity="critical", message=message, location=_SUBJECT, check_name="check_dandi_species")
    # DANDI works the age out from a birth date, if there is one.
    for age in [] if stored("date_of_birth") else stored("age"):
        if age != age_for_dandi(age):
            message = f"DANDI refuses the age {age}, and takes {age_for_dandi(age)}."
            yield Issue(severity="critical", message=message, location=_SUBJECT, check_name="check_dandi_age")
    for paper in stored("related_publications"):
        if paper != doi_for_dandi(paper):
            message = printable(f"DANDI does not link {paper}, and links {doi_for_dandi(paper)}.")
            yield Issue(severity="info", message=message, location="/", check_name="check_dandi_doi")
