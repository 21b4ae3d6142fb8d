"""Where the `libsvm` commands put their files, and how they print their figures."""

from collections.abc import Mapping
from pathlib import Path

from facetry.domain.errors import BadInput
from facetry_workers.cli._common import print_json, show


def here(path: Path, suffix: str) -> Path:
    """A name in the current folder, as LIBSVM's tools choose it."""
    return Path(f"{'stdin' if str(path) == '-' else path.name.removesuffix('.gz')}.{suffix}")


def outputs(data: Path, test: Path | None, suffix: str) -> dict[Path, Path]:
    if test and here(test, suffix) == here(data, suffix):
        raise BadInput(f"Both files would be written to {here(data, suffix)}. Rename one.")
    return {path: here(path, suffix) for path in (data, test) if path}


def report(figures: Mapping[str, object], as_json: bool) -> None:
    if as_json:
        print_json(figures)
        return
    for name, value in figures.items():
        if value is not None:
            show(f"{name}: {value:.3%}" if name.endswith("accuracy") else f"{name}: {value}")
