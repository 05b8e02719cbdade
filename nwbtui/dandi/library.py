"""The `dandi` library, kept from going online unasked, and its checks of a file. Only child processes load it."""

import logging
import os
import warnings
from pathlib import Path
from typing import Any

# It asks two hosts for newer versions, and its cache goes by a file's time alone.
os.environ.update(NO_ET="1", DANDI_NO_ET="1", DANDI_CACHE="ignore")

import dandi.metadata.util
from dandi.consts import DandiInstance
from dandi.dandiapi import DandiAPIClient, RESTFullAPIClient
from dandi.exceptions import CliVersionError, SchemaVersionError
from dandi.files import GenericAsset, NWBAsset
from dandi.misctypes import DUMMY_DANDI_ETAG
from dandi.validate import Severity
from dandischema.digests.dandietag import PartGenerator

from nwbtui.core.errors import cause_of
from nwbtui.core.upload import UploadAsset
from nwbtui.dandi.upload_plan import misreadings, refuse_for
from nwbtui.metadata.values.species import linked_name

__all__ = [
    "CliVersionError",
    "DandiAPIClient",
    "DandiInstance",
    "PartGenerator",
    "RESTFullAPIClient",
    "SchemaVersionError",
    "examine",
]


# Its log quotes the archive's answers, which may hold the key, and links that let anyone write a file's parts.
logging.getLogger("dandi").setLevel(logging.CRITICAL + 1)


def _species_label(url: str, lookup: object = None) -> dict[str, str] | None:
    """In place of its look-up at ontobee.org. With no label, the link itself stands as the species' name."""
    return {"rdfs:label": name} if (name := linked_name(url)) else None


dandi.metadata.util.parse_purlobourl = _species_label


def examine(asset: UploadAsset) -> dict[str, Any]:
    """Gives the metadata that DANDI reads from it. One that DANDI would refuse or misread is marked as refused."""
    path = Path(asset.source)
    file = (GenericAsset if asset.belongs_to else NWBAsset)(path, path.parent, asset.path)
    problems, metadata = misreadings(asset), {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = file.get_validation_errors()
        problems += [str(each.message) for each in found if each.severity and each.severity >= Severity.ERROR]
        try:
            if not problems:
                read = file.get_metadata(digest=DUMMY_DANDI_ETAG, ignore_errors=False)
                metadata = read.model_dump(mode="json", exclude_none=True)
        except Exception as error:
            problems.append(f"DANDI cannot read its metadata: {cause_of(error)}")
    refuse_for(asset, problems)
    return metadata
