"""The library, as the fronts edit it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from nwbtui.library.edit import Library
from nwbtui.library.values import NAME_EXAMPLES, example_of, read_kind
from nwbtui.store.store import Store

__all__ = ["NAME_EXAMPLES", "Library", "example_of", "open_library", "read_kind"]


@contextmanager
def open_library() -> Iterator[Library]:
    with closing(Store()) as store:
        yield Library(store)
