"""The general route: formats that NeuroConv's interfaces read, into the same NWB file as everything else."""

from nwbtui.recordings.model import Experiment
from nwbtui.recordings.receipt import Ledger


def expand(experiment: Experiment, ledger: Ledger, first_release: bool = False) -> None:
    """Open the experiment's parts and put their data into it. Call this once, between `load` and `Draft`."""
    if experiment.parts:
        # NeuroConv's interfaces take seconds to import, and most recordings need none of them.
        from nwbtui.nwb.neuroconv_formats.load import expand_parts

        expand_parts(experiment, ledger, first_release)
