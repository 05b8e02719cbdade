"""Checks of time series, behaviour and images."""

from nwbtui.core.public_json import Issue
from nwbtui.core.review import Remedy, Review
from nwbtui.review.checks.check import RESTRUCTURE, Check, at, quoted

_SPELLINGS = {
    "meters": ("m", "meter", "metre", "metres"),
    "centimeters": ("cm", "centimeter", "centimetre", "centimetres"),
    "millimeters": ("mm", "millimeter", "millimetre", "millimetres"),
    "micrometers": ("um", "µm", "μm", "micron", "microns", "micrometer", "micrometre", "micrometres"),
    "pixels": ("px", "pixel"),
    "degrees": ("deg", "degree", "°"),
    "radians": ("rad", "radian"),
}
_UNIT = "Give the unit that the values are in. The values are not rescaled."
_MOVE_VIDEO = "Put the video where the NWB file expects it, or write the file again with a relative path."
_SPACE = "It makes the file larger to store and slower to fetch."
_ANGLES = "The unit or the values are wrong."


def _spatial_unit(issue: Issue, review: Review) -> Remedy | None:
    units, path = list(_SPELLINGS), issue.location
    if issue.check_name == "check_compass_direction_unit":
        name = quoted(r"but '(.*)' has units", issue)
        units, path = ["degrees", "radians"], f"{path}/{name}"
    target = f"{path}/data@unit"
    if target not in review.present:
        return None
    now = review.present[target]
    same = (unit for unit in units if unit != now and now.strip().lower() in (unit, *_SPELLINGS[unit]))
    return Remedy(target=target, prompt=_UNIT, choices=units, safe=next(same, None))


CHECKS = {
    "check_missing_unit": Check(
        "A series has no unit",
        "Numbers with no unit cannot be compared.",
        at("/data@unit", "@unit", prompt=_UNIT, examples="volts, meters, n.a."),
    ),
    "check_resolution": Check(
        "A resolution is zero or negative",
        "NWB writes an unknown resolution as -1.",
        at(
            "/data@resolution",
            prompt="Give the smallest step of the values, or -1 if unknown.",
            safe=lambda _: "-1",
        ),
    ),
    "check_spatial_series_unit": Check(
        "A position's unit is unusual", "Tools know a few by name.", _spatial_unit
    ),
    "check_compass_direction_unit": Check(
        "A direction is not an angle", "It needs degrees or radians.", _spatial_unit
    ),
    "check_spatial_series_radians_magnitude": Check("Radians go past a full turn", _ANGLES, _spatial_unit),
    "check_spatial_series_degrees_magnitude": Check("Degrees go past a full turn", _ANGLES, _spatial_unit),
    "check_spatial_series_dims": Check(
        "A position has more than three columns", "Tools expect x, y and z at most."
    ),
    "check_regular_timestamps": Check(
        "Timestamps are evenly spaced", "A rate says the same.", advice=RESTRUCTURE
    ),
    "check_data_orientation": Check(
        "Data may be transposed", "Time goes first, and is usually the longest axis."
    ),
    "check_timestamps_match_first_dimension": Check(
        "Samples and times differ in number", "Each sample needs a time."
    ),
    "check_timestamps_ascending": Check(
        "Timestamps are out of order", "Analyses expect time to run forwards."
    ),
    "check_timestamps_without_nans": Check("Some timestamps are not numbers", "Those samples have no time."),
    "check_timestamp_of_the_first_sample_is_not_negative": Check(
        "A series starts before the session", "It may be on another clock."
    ),
    "check_rate_is_not_zero": Check("A sampling rate is zero", "The samples have no times."),
    "check_rate_is_positive": Check("A sampling rate is negative", "Time would run backwards."),
    "check_rate_not_below_threshold": Check(
        "A sampling rate is very low", "It may be the period, not the rate."
    ),
    "check_time_series_duration": Check("A series lasts too long", "Its times are probably not in seconds."),
    "check_time_series_data_is_not_empty": Check("A series is empty", "Its data may have been left out."),
    "check_large_dataset_compression": Check("A large dataset is not compressed", _SPACE, advice=RESTRUCTURE),
    "check_small_dataset_compression": Check("A dataset is not compressed", _SPACE, advice=RESTRUCTURE),
    "check_image_series_external_file_valid": Check(
        "A linked video is missing", "The NWB file holds only its path.", advice=_MOVE_VIDEO
    ),
    "check_image_series_external_file_relative": Check(
        "A video's path is absolute", "It will not work on another machine.", advice=RESTRUCTURE
    ),
    "check_image_series_data_size": Check("A video is stored inside the file", _SPACE, advice=RESTRUCTURE),
    "check_image_series_starting_frame_without_external_file": Check(
        "A starting frame has no video file",
        "It means something only for a linked video.",
        advice=RESTRUCTURE,
    ),
    "check_order_of_images_unique": Check(
        "An image is listed twice", "The order is ambiguous.", advice=RESTRUCTURE
    ),
    "check_order_of_images_len": Check(
        "The order leaves images out", "The order is ambiguous.", advice=RESTRUCTURE
    ),
    "check_index_series_points_to_image": Check(
        "An index points to a series", "NWB now expects it to point to images.", advice=RESTRUCTURE
    ),
}
