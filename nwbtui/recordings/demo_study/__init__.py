"""A small simulated study: SpikeGLX sessions with notes, trials, a video, poses and sortings."""

from nwbtui.recordings.demo_study.study import (
    RECIPE,
    SUBJECTS,
    Simulated,
    write_demo_study,
    write_session,
    write_study,
)

__all__ = ["RECIPE", "SUBJECTS", "Simulated", "write_demo_study", "write_session", "write_study"]
