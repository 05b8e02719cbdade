"""What the layers in pyproject.toml cannot say."""

import graphlib
import re
from pathlib import Path

import grimp

PACKAGE = Path(__file__).parents[1] / "nwbtui"


def test_no_module_imports_itself_in_a_circle():
    graph = grimp.build_graph("nwbtui", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)


def test_only_the_scheduler_grants_a_lease_in_the_store():
    granting = {
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        if "leases.grant(" in path.read_text("utf-8")
    }
    # A cluster's task has a store of its own, for the one job that the scheduler gave it.
    assert granting == {"sessions/scheduler.py", "batch/dask/task.py"}


def test_the_private_names_that_the_corrections_use_are_still_in_their_libraries():
    """A name that a new version has dropped would otherwise be set, or looked for, in silence."""
    import hdmf
    import hdmf_zarr
    import neo
    import neuroconv
    import roiextractors
    import spikeinterface

    ours = [*(PACKAGE / "nwb/neuroconv_formats").glob("*.py"), PACKAGE / "nwb/zarr/export.py"]
    text = "".join(path.read_text("utf-8") for path in ours)
    used = set(re.findall(r"(?<!\bself)(?<!\bsys)(?<!pathlib)\.(_[a-z]\w+)", text)) | set(
        re.findall(r'attr\(.*"(_[a-z]\w+)"', text)
    )
    libraries = (neo, neuroconv, roiextractors, spikeinterface, hdmf, hdmf_zarr)
    sources = (path for each in libraries for path in Path(each.__file__).parent.rglob("*.py"))
    known = {name for path in sources for name in re.findall(r"\b_[a-z]\w+", path.read_text("utf-8"))}
    assert len(used) > 30 and used - known == set()
    assert "_written_builders" in known


def test_the_atlas_is_where_the_inspector_keeps_it():
    from nwbtui.metadata.values.regions import regions_starting

    assert "VISp" in [each.acronym for each in regions_starting("VISp")]
