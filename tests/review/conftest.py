import shutil

import pytest

from nwbtui.core.processes import Child
from nwbtui.sessions.review import Reviews
from tests.review.flawed import write_flawed


@pytest.fixture(scope="package")
def original(tmp_path_factory):
    return write_flawed(tmp_path_factory.mktemp("flawed") / "flawed.nwb")


@pytest.fixture
def flawed(original, tmp_path):
    return shutil.copyfile(original, tmp_path / "flawed.nwb")


@pytest.fixture(scope="package")
def child():
    child = Child()
    yield child
    child.close()


@pytest.fixture
def reviews(child):
    """The tests share one child, which saves its start-up."""
    reviews = Reviews()
    reviews._fixer.child = child
    return reviews
