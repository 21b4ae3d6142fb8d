"""The options that name a file for a report or a picture, and writing it."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from facetry_workers.cli._common import say


def _in_a_folder(path: Path | None) -> Path | None:
    """Checked first, since the work may take a minute."""
    if path and not path.parent.is_dir():
        raise BadParameter(f"There is no folder {str(path.parent)!r}.")
    return path


def _an_svg(path: Path | None) -> Path | None:
    if path and path.suffix.lower() != ".svg":
        raise BadParameter("Give a name that ends in .svg.")
    return _in_a_folder(path)


Report = Annotated[
    Path | None, Option(dir_okay=False, callback=_in_a_folder, help="Write an HTML report.")
]
Plot = Annotated[
    Path | None,
    Option(dir_okay=False, callback=_an_svg, metavar="FILE.svg", help="Also draw it, as SVG."),
]


def write_file(path: Path, text: str) -> None:
    from facetry.formats.exports import output_file

    with output_file(path) as file:
        file.write(text.encode(errors="replace"))
    say(f"Wrote {path}.")
