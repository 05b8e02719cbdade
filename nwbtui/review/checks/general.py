"""Checks of the subject, the session, and the names and descriptions of objects."""

from nwbtui.core.public_json import FIELDS, Issue
from nwbtui.core.review import NAME, Remedy, Review
from nwbtui.metadata.values.dandi_forms import species_for_dandi
from nwbtui.review.checks.check import RESTRUCTURE, Check, at, field, quoted

_SUBJECT = "/general/subject"
_MODULES = ["ecephys", "icephys", "ophys", "behavior", "ogen", "retinotopy", "misc"]
_KEEP_NAME = (
    "Renaming this could break what refers to it. Write the file again with another name, or waive it."
)
_FOUND_BY = "People search DANDI by it."
_IN_PATHS = "DANDI builds file names from it, and a slash would start a folder."
_ISO_AGE = "DANDI needs an ISO 8601 age, such as P60D, or a birth date."


def _description(issue: Issue, review: Review) -> Remedy | None:
    if issue.location == _SUBJECT:
        return field("subject_description")(issue, review)
    prompt = f"Describe {issue.location.rpartition('/')[2]} in a sentence."
    return at("@description", "/description", prompt=prompt)(issue, review)


def _empty(issue: Issue, review: Review) -> Remedy | None:
    name = quoted(r'attribute "(\w+)"', issue)
    if (issue.location, name) == (_SUBJECT, "description"):
        name = "subject_description"
    path = "/general" if issue.location == "/" else issue.location
    targets = [target for target in (f"{path}@{name}", f"{path}/{name}") if target in review.present]
    if issue.location in ("/", _SUBJECT) and name in FIELDS:
        targets = [name]
    prompt = f"Give the {name.replace('_', ' ')}, or nothing to remove it."
    return Remedy(target=targets[0], prompt=prompt, safe="") if targets else None


def _name(issue: Issue, review: Review) -> Remedy | None:
    target = NAME + issue.location
    if target not in review.present:
        return None
    if issue.check_name == "check_processing_module_name":
        return Remedy(
            target=target, prompt="Choose the module's name. Scripts may use the old one.", choices=_MODULES
        )
    plain = review.present[target].translate(str.maketrans(":\\", "--"))
    return Remedy(target=target, prompt="Give a new name. Scripts may use the old one.", choices=[plain])


def _taxon(issue: Issue, review: Review) -> Remedy:
    name = str(review.values.get("species"))
    link = species_for_dandi(name)
    prompt = "Give the species' id in NCBI Taxonomy."
    return Remedy(
        target="species", prompt=prompt, examples="NCBITaxon:9668", safe=link if link != name else None
    )


CHECKS = {
    "check_dandi_species": Check(
        "DANDI does not know the species by name",
        "DANDI refuses the file, or lists it as another species.",
        _taxon,
    ),
    "check_dandi_age": Check(
        "The age range mixes units", "DANDI compares the two ends unit by unit.", field("age", safe=True)
    ),
    "check_dandi_doi": Check(
        "A DOI is not a link",
        "DANDI links a file to a paper only through doi.org.",
        field("related_publications", safe=True),
    ),
    "check_subject_exists": Check(
        "The file has no subject", "DANDI files data by subject.", field("subject_id")
    ),
    "check_subject_id_exists": Check(
        "The subject has no id", "DANDI files data by subject.", field("subject_id")
    ),
    "check_subject_id_no_slashes": Check("The subject's id has a slash", _IN_PATHS, field("subject_id")),
    "check_subject_species_exists": Check("The subject has no species", _FOUND_BY, field("species")),
    "check_subject_species_form": Check(
        "The species is not a Latin name",
        "DANDI takes a Latin name or an NCBI link.",
        field("species", safe=True),
    ),
    "check_subject_sex": Check(
        "The subject's sex is missing or unclear",
        "DANDI takes M, F, U or O, and XO or XX for C. elegans.",
        field("sex", safe=True),
    ),
    "check_subject_age": Check("The subject's age is missing or unclear", _ISO_AGE, field("age", safe=True)),
    "check_subject_proper_age_range": Check("The age range runs backwards", _ISO_AGE, field("age")),
    "check_subject_weight": Check(
        "The weight is not a number and a unit",
        "A bare number could be grams or kilograms.",
        field("weight", safe=True),
    ),
    "check_session_start_time_old_date": Check(
        "The start time looks too early",
        "A date before 1980 is usually an unset clock.",
        field("session_start_time"),
    ),
    "check_session_start_time_future_date": Check(
        "The start time is in the future",
        "Every time in the file counts from it.",
        field("session_start_time"),
    ),
    "check_session_id_no_slashes": Check("The session's id has a slash", _IN_PATHS, field("session_id")),
    "check_experimenter_exists": Check(
        "No experimenter", "It says whom to credit and ask.", field("experimenter")
    ),
    "check_experimenter_form": Check(
        'A name is not "Last, First"', "DANDI lists people in that form.", field("experimenter", safe=True)
    ),
    "check_experiment_description": Check(
        "No description of the experiment",
        "It tells a reader what the data is for.",
        field("experiment_description"),
    ),
    "check_institution": Check("No institution", "It says where the work was done.", field("institution")),
    "check_keywords": Check("No keywords", "People search DANDI by them.", field("keywords")),
    "check_doi_publications": Check(
        "A publication is not a DOI",
        "A DOI keeps working when links move.",
        field("related_publications", safe=True),
    ),
    "check_description": Check(
        "A description is missing",
        "Others can only guess what an undescribed object is.",
        _description,
        RESTRUCTURE,
    ),
    "check_empty_string_for_optional_attribute": Check(
        "An optional text is empty", "An empty text looks as if something was lost.", _empty, RESTRUCTURE
    ),
    "check_name_slashes": Check(
        "A name has a slash", "A slash is read as part of a path.", _name, _KEEP_NAME
    ),
    "check_name_colons": Check(
        "A name has a colon", "Windows and Zarr cannot store such names.", _name, _KEEP_NAME
    ),
    "check_processing_module_name": Check(
        "A module has an unusual name", "Tools look for results under the standard names.", _name, _KEEP_NAME
    ),
    "check_file_extension": Check(
        "The file's name does not end in .nwb", "Tools know NWB files by it.", advice="Rename the file."
    ),
    "check_file_readable": Check(
        "pynwb cannot read the file",
        "Nobody could use it, and no other check could run.",
        advice="Copy it again, or write it again with a current NWB library.",
    ),
    "check_source_complete": Check(
        "The source had lost data",
        "The file cannot hold what was no longer on disk.",
        advice="Look for a whole copy of the recording, and convert that.",
    ),
}
