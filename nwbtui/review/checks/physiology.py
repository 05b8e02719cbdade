"""Checks of electrodes, sorted units, imaging and optogenetics."""

from nwbtui.core.public_json import Issue
from nwbtui.core.review import LOCATION, Remedy, Review, text_of
from nwbtui.metadata.values.regions import MOUSE, atlas_location
from nwbtui.review.checks.check import RESTRUCTURE, Check, at, quoted

_AREA, _AREAS = "Give the brain area.", "VISp, CA1, primary motor cortex"
_ATLAS = "Allen atlas names let people search mouse data by brain area."
_NANOMETRES = "NWB stores wavelengths in nanometres."
_SPIKE_RESOLUTION = at(
    "/spike_times@resolution",
    prompt="Give the spike times' resolution in seconds: 1 over the sampling rate.",
    examples="1/30000",
)


def _atlas_name(location: str) -> str | None:
    """Only where nothing is dropped: "left V1" and "dorsal CA1" say more than the atlas name does."""
    name = atlas_location(location, MOUSE[0])
    words = location.lower().replace(",", " ").replace("(", " ").replace(")", " ").split()
    sided = {"left", "right", "bilateral", "contralateral", "ipsilateral"}.intersection(words)
    along = name.startswith(("CA", "DG", "HIP", "SUB")) and location.lower().startswith(
        ("dorsal", "ventral", "dca", "vca", "ddg", "vdg")
    )
    return None if name == location or sided or along else name


def _electrodes(issue: Issue, review: Review) -> Remedy:
    location = quoted(r"location '(.*)' is not a term", issue)
    everywhere = all(each.location == location for each in review.electrodes)
    whole = everywhere and text_of(review.values.get("recording_location")) in ("", location)
    target = "recording_location" if whole else f"{LOCATION}={location}"
    return Remedy(target=target, prompt=_AREA, examples=_AREAS, safe=_atlas_name(location))


_LOCATION = at("/location", prompt=_AREA, examples=_AREAS, safe=_atlas_name)

CHECKS = {
    "check_electrodes_location_allen_ccf": Check(
        "An electrode's location is not an atlas name", _ATLAS, _electrodes
    ),
    "check_intracellular_electrode_location_allen_ccf": Check(
        "A pipette's location is not an atlas name", _ATLAS, _LOCATION
    ),
    "check_imaging_plane_location_allen_ccf": Check(
        "An imaging plane's location is not an atlas name", _ATLAS, _LOCATION
    ),
    "check_intracellular_electrode_cell_id_exists": Check(
        "A pipette has no cell id",
        "It tells recordings of one cell from those of another.",
        at("/cell_id", prompt="Give the cell's id.", examples="m12-cell3"),
    ),
    "check_emission_lambda_in_nm": Check(
        "An emission wavelength is too small",
        _NANOMETRES,
        at("/emission_lambda", prompt="Give the emission wavelength in nm.", examples="510"),
    ),
    "check_excitation_lambda_in_nm": Check(
        "An excitation wavelength is too small",
        _NANOMETRES,
        at("/excitation_lambda", prompt="Give the excitation wavelength in nm.", examples="920"),
    ),
    "check_units_resolution_is_set": Check(
        "Spike times have no resolution", "It says how exact the spike times are.", _SPIKE_RESOLUTION
    ),
    "check_units_resolution_is_valid": Check(
        "The spike times' resolution is too coarse",
        "It is probably the rate, not 1 over it.",
        _SPIKE_RESOLUTION,
    ),
    "check_units_table_has_spikes": Check(
        "Units have no spike times", "Spike times are what the table is for."
    ),
    "check_negative_spike_times": Check("Some spike times are negative", "They may be on another clock."),
    "check_spike_times_not_in_samples": Check(
        "Spike times look like sample numbers", "NWB times are seconds."
    ),
    "check_spike_times_not_in_unobserved_interval": Check(
        "Spikes fall outside the observed intervals", "Either the spikes or the intervals are wrong."
    ),
    "check_ascending_spike_times": Check(
        "Spike times are out of order or repeated", "Analyses expect them sorted."
    ),
    "check_units_table_duration": Check("Spike times span too long", "They are probably not in seconds."),
    "check_electrical_series_dims": Check(
        "Channels and electrodes differ in number", "The data may be transposed."
    ),
    "check_electrical_series_reference_electrodes_table": Check(
        "A series does not point to the electrodes table",
        "Its channels cannot be placed.",
        advice=RESTRUCTURE,
    ),
    "check_electrical_series_unscaled_data": Check(
        "Samples have no gain", "Raw counts would be read as volts."
    ),
    "check_sweeptable_deprecated": Check("A sweep table is used", "NWB 2.4 replaced it.", advice=RESTRUCTURE),
    "check_optogenetic_stimulus_site_has_optogenetic_series": Check(
        "A stimulus site has no stimulus", "The light's time course may be missing.", advice=RESTRUCTURE
    ),
    "check_roi_response_series_dims": Check(
        "Traces and ROIs differ in number", "The data may be transposed."
    ),
    "check_roi_response_series_link_to_plane_segmentation": Check(
        "Traces do not point to a segmentation", "They cannot be matched with cells.", advice=RESTRUCTURE
    ),
    "check_plane_segmentation_image_mask_shape_against_ref_images": Check(
        "Masks and images differ in shape", "The masks cannot be laid over the images."
    ),
}
