"""Whether an interface's reader is installed, going by NeuroConv's own package metadata."""

from functools import cache
from importlib import metadata
from importlib.util import find_spec

from nwbtui.core.installer import command_to_install

# OpenCV comes in several builds, and any one will do.
_MODULES = {"opencv-python-headless": "cv2"}


def install_command(interface: str) -> str | None:
    """The command that gives this interpreter the interface's reader, or None if it has it."""
    from nwbtui.recordings.catalogue.table import entry_named

    entry = entry_named(interface)
    if entry is None or entry.extra is None:
        return None
    packages = [entry.module] if entry.module and not find_spec(entry.module) else []
    if not packages and all(map(_installed, packages_of(entry.extra))):
        return None
    reader = f"neuroconv[{entry.extra}]=={metadata.version('neuroconv')}"
    return command_to_install(reader, *packages, "zarr<3")


@cache
def packages_of(extra: str) -> frozenset[str]:
    """What one of NeuroConv's extras installs on this system."""
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    extra = canonicalize_name(extra)
    names: set[str] = set()
    for line in _requirements():
        if extra not in line:
            continue
        needed = Requirement(line)
        if needed.marker and needed.marker.evaluate({"extra": extra}):
            if needed.name == "neuroconv":
                names.update(*map(packages_of, needed.extras))
            else:
                names.add(needed.name)
    return frozenset(names)


@cache
def _requirements() -> list[str]:
    return metadata.requires("neuroconv") or []


def _installed(package: str) -> bool:
    if package in _MODULES:
        return find_spec(_MODULES[package]) is not None
    return any(True for _ in metadata.distributions(name=package))
