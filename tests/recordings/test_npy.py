import ast
import gc
import sys

import numpy as np

from nwbtui.recordings.npy import open_npy


def test_a_header_opens_though_something_else_parses_at_that_moment(tmp_path):
    """A garbage collection in mid-parse lets other code run. Python 3.11.2 then raises SystemError."""
    path = tmp_path / "states.npy"
    np.save(path, np.zeros((5, 2), "<i2"))
    interrupted = []

    def interrupt_the_first_parse(phase, info):
        frame = sys._getframe(1)
        if frame.f_code is ast.parse.__code__ and interrupted in ([], [frame]):
            interrupted[:] = [frame]
            ast.parse("1")

    thresholds = gc.get_threshold()
    gc.set_threshold(1, 1_000_000, 1_000_000)
    gc.callbacks.append(interrupt_the_first_parse)
    try:
        array = open_npy(path)
    finally:
        gc.callbacks.remove(interrupt_the_first_parse)
        gc.set_threshold(*thresholds)
    assert array.shape == (5, 2)
