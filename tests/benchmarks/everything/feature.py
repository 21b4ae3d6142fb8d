"""A feature, and one call for each interface that offers it."""

from contextlib import nullcontext

LOCAL, SERVED = ["library", "command"], ["http", "stream", "celery", "web"]


class Skipped(Exception):
    """A feature cannot be timed on this machine. The message says what is missing."""


class Feature:
    """Each call takes the bench, and must leave it fit for the same call again.

    `within` makes a context manager of the bench, for set-up that is not timed. A feature that
    spends its time outside the database has `each_database=False`, and is timed on the first alone.
    `power` is 2 where the work grows with the square of the input by its nature.
    """

    def __init__(self, name, *, within=nullcontext, each_database=True, power=1, **calls):
        assert calls.keys() <= {*LOCAL, *SERVED}, name
        self.name, self.within, self.calls = name, within, calls
        self.each_database, self.power = each_database, power
