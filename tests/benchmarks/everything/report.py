"""The tables: milliseconds at each size, and how they grow from one size to the next."""

from collections import defaultdict
from itertools import pairwise

from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Column, Table

_LEEWAY, _NOISE_SECONDS = 1.5, 0.05

_LEGEND = f"""\
Milliseconds of processor time, the servers' included, for collections of n documents.
× is the growth from the size before, and ! marks {_LEEWAY} times what the input explains, or more.
A wait is the elapsed time at the largest size, where that is over twice the processor time.
What spends its time outside the database is timed on the first one alone."""


class Report:
    def __init__(self, sizes, databases):
        self.sizes, self.databases = sizes, databases
        self.rows = defaultdict(lambda: defaultdict(dict))
        self.failed, self.skipped = [], {}

    def add(self, feature, interface, database, size, timing):
        self.rows[feature, interface][database][size] = timing

    def show(self, subjects):
        console = Console(markup=False, highlight=False, width=200)
        console.print(_LEGEND, end="\n\n")
        for title, features in subjects.items():
            if (table := self._table(title, features)).row_count:
                console.print(table)
        for name, reason in self.skipped.items():
            console.print(f"Skipped {name}: {reason}.")
        for step in self.failed:
            console.print(f"FAILED {step}")

    def _table(self, title, features):
        table = Table(Column(title, min_width=38), Column(min_width=7), box=SIMPLE_HEAD)
        for database in self.databases:
            for size in self.sizes:
                is_first = size == self.sizes[0]
                table.add_column(f"{database * is_first}\n{size:,}", justify="right", min_width=7)
                if not is_first:
                    table.add_column(min_width=5)
        table.add_column()
        for feature in features:
            timed = [interface for interface in feature.calls if (feature, interface) in self.rows]
            for interface in timed:
                row = self.rows[feature, interface]
                cells = [
                    cell for name in self.databases for cell in self._cells(feature, row[name])
                ]
                name = feature.name if interface == timed[0] else ""
                table.add_row(name, interface, *cells, self._waits(row))
        return table

    def _cells(self, feature, timings):
        seconds = {size: timing.processor for size, timing in timings.items()}
        yield milliseconds(seconds.get(self.sizes[0]))
        for small, large in pairwise(self.sizes):
            before, after = seconds.get(small), seconds.get(large)
            yield milliseconds(after)
            yield (
                _growth(before, after, (large / small) ** feature.power) if before and after else ""
            )

    def _waits(self, row):
        largest = {database: row[database].get(self.sizes[-1]) for database in self.databases}
        return ", ".join(
            f"waits {milliseconds(timing.elapsed)} on {database}"
            for database, timing in largest.items()
            if timing and timing.elapsed > max(_NOISE_SECONDS, 2 * timing.processor)
        )


def milliseconds(seconds):
    return "" if seconds is None else f"{seconds * 1000:,.{1 if seconds < 0.01 else 0}f}"


def _growth(before, after, expected):
    is_steep = after >= max(_NOISE_SECONDS, _LEEWAY * expected * before)
    return f"×{after / before:.{1 if after < 9.95 * before else 0}f}{'!' * is_steep}"
