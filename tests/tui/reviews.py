"""A file's review, ready-made."""

from nwbtui.core.public_json import Issue, Report, Waiver
from nwbtui.core.review import Edit, Electrode, ElectrodeGroup, Review, Revision

ELECTRODES = "/general/extracellular_ephys/electrodes"
ISSUES = [
    ("critical", "check_subject_age", "/general/subject", "Subject is missing age and date_of_birth."),
    (
        "critical",
        "check_subject_sex",
        "/general/subject",
        "Subject.sex should be one of 'M', 'F', 'O' or 'U'.",
    ),
    *(
        ("warning", "check_regular_timestamps", f"/acquisition/[b]lick{n}", "The sampling rate is constant.")
        for n in range(3)
    ),
    ("info", "check_keywords", "/", "Metadata /general/keywords is missing."),
    ("info", "check_institution", "/", "Metadata /general/institution is missing."),
]


def fixed_review(path):
    issues = [Issue(severity=s, check_name=c, location=at, message=m) for s, c, at, m in ISSUES]
    issues[-1].waiver = Waiver(reason="Left out for blind review", at="2024-03-05T15:00:00+00:00")
    report = Report(
        nwb_file_path=str(path),
        overall_status="failed",
        issue_count={"critical": 2, "warning": 3, "info": 2},
        issues=issues,
        metadata_completeness_score=0.4,
        best_practices_score=0.63,
        summary="Two issues are critical.",
    )
    places = ["CA1", "CA1", "unknown", "unknown", "VISp", "VISp", "VISp", "VISp"]
    edit = Edit(target="species", label="Species", before="mouse", after="Mus musculus")
    return Review(
        path=str(path),
        stamp="",
        report=report,
        values={
            "subject_id": "m12",
            "species": "Mus musculus",
            "sex": "female",
            "session_start_time": "2024-03-05T14:30:00+01:00",
        },
        electrodes=[
            Electrode(name=f"CH{n + 1}", group=f"shank{n // 4}", location=at) for n, at in enumerate(places)
        ],
        groups=[
            ElectrodeGroup(name=f"shank{n}", location="unknown", rows=[*range(4 * n, 4 * n + 4)])
            for n in (0, 1)
        ],
        history=[Revision(at="2024-03-05T15:00:00", edits=[edit])],
    )
