"""What a person may say about how files are to be read. Obvious files need none of it."""

from typing import Annotated

from msgspec import Meta, Struct

Mark = Annotated[str, Meta(min_length=1, max_length=20)]


class ReadOptions(Struct, frozen=True, omit_defaults=True):
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header_row: Annotated[int, Meta(ge=0, le=10_000)] | None = None
    """Counted from 1. With 0 there is no header, and the columns are named 1, 2, 3…"""
    text_columns: tuple[str, ...] = ()
    title_column: str | None = None
    id_column: str | None = None
    facet_columns: tuple[str, ...] = ()
    """Each is `COLUMN`, or `FACET=COLUMN` to give the facet another name."""
    separator: Mark | None = None
    """Between the labels in one cell."""
    level_separator: Mark | None = None
    """Between the names of one path."""
    label_facet: str | None = None
    """The facet of labels in formats that name none: MARC, fastText and Annif's."""
    folders: str | None = None
    """The facet whose categories are the subfolders of a folder or an archive."""
    accept_suggestions: bool = False
    """Take an export's suggestions as labels, where it has none."""
    ignore_labels: bool = False
    known_facets: tuple[str, ...] = ()
    """The collection's facets. A column that is named after one holds its labels."""

    @property
    def names_columns(self) -> bool:
        return bool(self.text_columns or self.title_column or self.id_column or self.facet_columns)
