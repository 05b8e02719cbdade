"""A lab's own rules, applied to an NWB file."""

import os
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from nwbtui.core.decode import as_text
from nwbtui.core.errors import NwbtuiError, cause_of
from nwbtui.core.public_json import Issue
from nwbtui.core.settings import settings_folder
from nwbtui.core.text import printable
from nwbtui.core.work import Plain
from nwbtui.metadata.rules import Rule, load_rules
from nwbtui.nwb.view.stored import lies_elsewhere

PREFIX = "lab_rule:"
UNUSABLE_RULES = "check_lab_rules_usable"
# Rules are for metadata: reading the samples would make a validation as slow as a conversion.
MOST_VALUES = 100_000
MOST_FAULTS = 20


def rule_issues(file: h5py.File, values: Mapping[str, Plain], rules: Path | None) -> list[Issue]:
    """What the rules find. A mistake in `rules` is an error; one in the settings' rules.yaml is an issue."""
    standing = settings_folder() / "rules.yaml"
    if not rules and not os.path.lexists(standing):
        return []
    try:
        loaded = load_rules(rules or standing)
    except NwbtuiError as error:
        if rules:
            raise
        message = " ".join(["The lab's rules were not checked.", str(error), *error.failure.remedies])
        return [
            Issue(severity="critical", message=printable(message), location="/", check_name=UNUSABLE_RULES)
        ]
    return [
        Issue(
            severity=rule.severity,
            message=printable(f"{rule.message} ({finding})" if rule.message else f"{finding}."),
            location=printable(location),
            check_name=PREFIX + rule.name,
        )
        for rule in loaded
        for location, finding in (
            _path_findings(rule, file) if rule.target.startswith("/") else _field_findings(rule, values)
        )
    ]


def _field_findings(rule: Rule, values: Mapping[str, Plain]) -> Iterator[tuple[str, str]]:
    value = values.get(rule.target) or []
    if isinstance(value, str):
        value = value.split("; ") if rule.target == "recording_location" else [value]
    for finding in _findings(rule, rule.target, value):
        yield f"/{rule.target}", finding


def _path_findings(rule: Rule, file: h5py.File) -> Iterator[tuple[str, str]]:
    for location, found in _matches(file, "", rule.target.split("/")[1:]):
        if found is None:
            findings = _findings(rule, location, [])
        elif not (rule.pattern or rule.allowed or rule.limits) and _is_bulky(found):
            continue
        elif _is_bulky(found):
            what = "is a group" if isinstance(found, h5py.Group) else f"has over {MOST_VALUES:,} values"
            findings = [f"{location} {what}, so the rule cannot check it"]
        elif isinstance(found, h5py.Dataset) and (found.file != file or lies_elsewhere(found)):
            findings = [f"{location} is stored in another file, so the rule cannot check it"]
        else:
            try:
                findings = _findings(rule, location, _texts(found))
            except (OSError, TypeError) as error:
                findings = [f"{location} cannot be read: {cause_of(error)}"]
        yield from ((location, finding) for finding in findings)


def _findings(rule: Rule, subject: str, texts: list[str]) -> list[str]:
    filled = [printable(text) for text in dict.fromkeys(texts) if text.strip()]
    if not filled:
        return [f"{subject} is missing"] if rule.required else []
    findings = [
        f'{subject} "{text[:80]}{"…" * (len(text) > 80)}" {fault}'
        for text in filled
        if (fault := rule.fault(text))
    ]
    if len(findings) > MOST_FAULTS:
        findings[MOST_FAULTS:] = [f"{subject} has {len(findings) - MOST_FAULTS:,} more such values"]
    return findings


def _matches(parent: Any, location: str, parts: list[str]) -> Iterator[tuple[str, Any]]:
    """Each object or attribute on a path that may have wildcards, with None for one that is not there."""
    if not parts or parts == [""]:
        yield location or "/", parent
        return
    part, *rest = parts
    children = list(parent) if isinstance(parent, h5py.Group) else []
    attributes = [] if rest else list(parent.attrs)
    names = [name for name in [*children, *attributes] if name == part or fnmatchcase(printable(name), part)]
    if not names:
        yield "/".join([location, *parts]), None
    for name in names:
        try:
            child = parent[name] if name in children else parent.attrs[name]
        except (KeyError, OSError, RuntimeError, TypeError):
            yield "/".join([location, str(name), *rest]), None
        else:
            yield from _matches(child, f"{location}/{name}", rest)


def _is_bulky(found: Any) -> bool:
    return isinstance(found, h5py.Group) or (getattr(found, "size", 1) or 0) > MOST_VALUES


def _texts(found: Any) -> list[str]:
    value = found[()] if isinstance(found, h5py.Dataset) else found
    if isinstance(value, h5py.Empty):
        return []
    return [as_text(each) for each in np.asarray(value).flat]
