import contextlib

import h5py
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nwbtui.core.errors import NwbtuiError
from nwbtui.metadata.rules import load_rules
from nwbtui.nwb.check.lab_rules import rule_issues

HEAD = "version: 1\nrules:\n  - name: mine\n"


@pytest.fixture
def file(tmp_path):
    with h5py.File(tmp_path / "a.nwb", "w") as file:
        for name, rate in {"fast": 30000.0, "slow": 1000.0}.items():
            file.create_dataset(f"acquisition/{name}/starting_time", data=0.0).attrs["rate"] = rate
        file.create_dataset("acquisition/fast/data", (10**9, 384), "i2", chunks=True)
        file["general/notes"] = "fine"
        file["general/loop"] = h5py.SoftLink("/general/loop")
        yield file


@pytest.fixture
def check(file, tmp_path):
    def check(lines, **values):
        path = tmp_path / "rules.yaml"
        path.write_text(HEAD + "".join(f"    {line}\n" for line in lines.split(" | ")), "utf-8")
        return rule_issues(file, values, path)

    return check


@pytest.mark.parametrize(
    ("field", "rule", "good", "bad", "finding"),
    [
        ("lab", "required: yes", "Ours", " ", "lab is missing"),
        ("subject_id", r"pattern: 'M\d{3}'", "M007", "M0071", r"does not match M\d{3}"),
        ("subject_id", "allowed: [007]", "007", "7", "is not one of: 007"),
        ("species", "allowed: [mouse]", "Mus musculus", "Homo sapiens", "is not one of"),
        ("sex", "allowed: [female]", "F", "M", "is not one of"),
        ("age", "allowed: [8 weeks]", "P8W", "P9W", "is not one of"),
        ("lab", "allowed: [Cafe\u0301]", "Caf\u00e9", "Cafe", "is not one of"),
        ("keywords", "allowed: [a, b]", ["a", "b"], ["a", "c"], '"c" is not one of'),
        ("recording_location", "allowed: [CA1, CA3]", "CA1; CA3", "CA1; DG", '"DG" is not one of'),
        ("age", "range: {min: 8 weeks}", "P56D", "P55D", "is under 8 weeks"),
        ("age", "range: {max: 1 year}", "P12M", "P13M", "is over 1 year"),
        ("age", "range: {max: P90}", "P60D/P90D", "P60D/", "may be over P90"),
        ("age", "range: {max: P90}", "P9D", "adult", "cannot be compared"),
        ("weight", "range: {min: 18 g, max: 35 grams}", "0.035 kg", "0.036 kg", "is over 35 grams"),
        ("date_of_birth", "range: {min: 5 March 2024}", "2024-03-05", "2024-03-04", "is before"),
        (
            "session_start_time",
            "range: {max: 2099-01-01}",
            "2099-01-01T23:00-05:00",
            "2099-01-02",
            "is after",
        ),
    ],
)
def test_a_rule_passes_one_value_and_finds_the_other(check, field, rule, good, bad, finding):
    assert check(f"field: {field} | {rule}", **{field: good}) == []
    (issue,) = check(f"field: {field} | {rule} | severity: info | message: Ask the lab.", **{field: bad})
    assert (issue.check_name, issue.severity, issue.location) == ("lab_rule:mine", "info", f"/{field}")
    assert issue.message.startswith("Ask the lab.") and finding in issue.message


def test_only_required_minds_an_absent_value(check):
    assert check("field: age | range: {min: 8 weeks}") == []
    assert check("field: age | required: true")[0].severity == "warning"


def test_paths_reach_datasets_and_attributes_but_never_read_samples(check):
    (slow,) = check("path: /acquisition/*/starting_time/rate | allowed: [30000]")
    assert slow.location == "/acquisition/slow/starting_time/rate"
    assert check("path: general/notes | pattern: f.* | required: true") == []
    assert [each.location for each in check("path: /acquisition/*/data | required: true")] == [
        "/acquisition/slow/data"
    ]
    assert "cannot check" in check("path: /acquisition/fast/data | range: {max: 5}")[0].message
    for path in ("/general/loop", "/general/notes/a/b", "/stimulus/*"):
        assert "is missing" in check(f"path: {path} | required: true")[0].message


def test_values_kept_in_another_file_are_not_quoted(check, file, tmp_path):
    (tmp_path / "private").write_bytes(b"private")
    file.create_dataset("general/lab", (1,), "S7", external=str(tmp_path / "private"))
    (issue,) = check("path: /general/lab | pattern: x")
    assert "another file" in issue.message and "private" not in issue.message


def test_a_pattern_that_would_backtrack_for_ever_ends(check):
    assert "does not match" in check("field: lab | pattern: '(a+)+b'", lab="a" * 100_000)[0].message


@pytest.mark.parametrize(
    ("lines", "line", "cause"),
    [
        ("field: speces | required: true", 4, "not a metadata field"),
        ("field: age | requierd: true", 5, "not a part of a rule"),
        ("field: age | required: maybe", 5, "not true or false"),
        ("field: age | required: true | severity: bad", 6, "not a severity"),
        ("field: age | pattern: '('", 5, "pattern cannot be used"),
        ("field: age | pattern: '((a{999}){999}){999}'", 5, "pattern cannot be used"),
        ("field: age | pattern: [A-Z]", 5, "single quotes"),
        ("field: lab | allowed: a, b", 5, "are a list"),
        ("field: age | range: {min: 8}", 5, "needs a unit"),
        ("field: age | range: {min: 2 years, max: 1 year}", 5, "above its max"),
        ("field: weight | range: {min: 1,5 g}", 5, "min, max or both"),
        ("field: date_of_birth | range: {min: 03/04/2024}", 5, "could be"),
        ("field: lab | range: {min: 1}", 5, "A range is for"),
        ("field: lab", 3, "checks nothing"),
        ("required: true", 3, "either"),
        ("field: lab | required: !!python/object:os.system x", 5, "no tags"),
        ("field: lab | required: true\n  - {name: mine, field: age, required: true}", 6, "Two rules"),
    ],
)
def test_a_bad_rule_names_its_line(check, tmp_path, lines, line, cause):
    with pytest.raises(NwbtuiError, match=cause) as caught:
        check(lines)
    assert str(caught.value).startswith(f"{tmp_path / 'rules.yaml'}, line {line}: ")


def test_the_rules_in_the_settings_apply_and_a_mistake_there_is_one_issue(file, home):
    assert rule_issues(file, {}, None) == []
    (home / "rules.yaml").write_text(HEAD + "    field: lab\n    required: true\n", "utf-16")
    assert [each.check_name for each in rule_issues(file, {}, None)] == ["lab_rule:mine"]
    (home / "rules.yaml").write_text("version: 2\n")
    (issue,) = rule_issues(file, {}, None)
    assert issue.severity == "critical" and f"{home / 'rules.yaml'}, line 1" in issue.message


@given(
    st.sampled_from(["age", "weight", "date_of_birth", "species"]),
    st.sampled_from(["pattern: {}", "allowed: [{}]", "range: {{min: {}}}", "{}"]),
    st.text("0189 -/.,:gPDw[({*\\'é\n\0", max_size=12),
)
def test_any_text_gives_rules_that_run_or_a_plain_error(tmp_path_factory, field, form, text):
    path = tmp_path_factory.mktemp("any") / "any.yaml"
    path.write_text(f"{HEAD}    field: {field}\n    {form.format(text)}\n", "utf-8")
    with contextlib.suppress(NwbtuiError):
        assert all(isinstance(rule.fault(text), str | None) for rule in load_rules(path))
