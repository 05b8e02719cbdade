import pickle

from nwbtui import NwbtuiError


def test_an_error_crosses_between_processes_whole():
    error = NwbtuiError("code", "The cause.", ["A remedy."], 1)
    assert pickle.loads(pickle.dumps(error)).failure == error.failure
