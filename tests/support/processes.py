"""Looking at running processes, through Linux's /proc."""

from contextlib import suppress
from pathlib import Path


def megabytes(pid, measure="VmRSS"):
    """Resident memory. `VmHWM` is the most that there has been."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{measure}:")[2].split()[0]) / 1024


def children(pid):
    """The arguments of each child of a `facetry` process, by its id."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if int((folder / "stat").read_text().rpartition(")")[2].split()[1]) == pid:
                command = (folder / "cmdline").read_text().replace("\0", " ")
                found[int(folder.name)] = command.partition("facetry_workers ")[2].strip()
    return found
