"""The limit that a group of jobs shares. It is kept in the store, so every process holds to it."""

from nwbtui.core.public_json import Shape


class Quota(Shape):
    """A server's, a watcher's or a batch's jobs, of which `at_once` may run and `most_waiting` more may wait.

    `roots` are the folders that a server's jobs may not leave. Jobs that run `elsewhere`, on a cluster, are
    started only by the process that submitted them. A `warm` worker stays for the next job.
    """

    name: str
    at_once: int
    most_waiting: int | None = None
    roots: list[str] = []
    elsewhere: bool = False
    warm: bool = False
