"""A feature, and one call for each interface that offers it."""

from contextlib import nullcontext

LOCAL, SERVED = ["library", "command"], ["http", "stream", "celery", "web"]


class Skipped(Exception):
    """A feature cannot be timed on this machine. The message says what is missing."""


class Feature:
    """Each call takes the bench, and must leave it fit for the same call again.

    - `within`: a context manager around all the calls, which takes the bench and gives theirs.
    - `before`: a step before each call. Neither it nor `within` is timed.
    - `each_database`: False where the time is spent elsewhere, so that the first is enough.
    - `power`: 2 where the work grows with the square of the input by its nature.
    """

    def __init__(
        self, name, *, within=nullcontext, before=None, each_database=True, power=1, **calls
    ):
        assert calls.keys() <= {*LOCAL, *SERVED}, name
        self.name, self.within, self.before, self.calls = name, within, before, calls
        self.each_database, self.power = each_database, power
