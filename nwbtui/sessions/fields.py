"""The names of fields, and the vocabularies of their values, for forms and look-ups. Nothing here goes online."""

from nwbtui.metadata.fields import label_of
from nwbtui.metadata.values.parsed import Unusable
from nwbtui.metadata.values.regions import regions_starting
from nwbtui.metadata.values.species import read_species, taxon_id

__all__ = ["Unusable", "label_of", "read_species", "regions_starting", "taxon_id"]
