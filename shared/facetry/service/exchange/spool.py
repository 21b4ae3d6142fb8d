"""Where an import's documents wait until all are checked, and where its duplicates are merged."""

from array import array
from collections.abc import Iterable, Iterator
from typing import IO

import msgspec
from msgspec import Struct

from facetry.domain.batches import in_batches
from facetry.domain.documents import Document, Paths


class Entry(Struct, array_like=True, gc=False):
    where: str
    document: Document
    is_row: bool
    """Tables repeat a document to give it several labels. In JSON a repeat is a newer copy."""


class _First(Struct, gc=False):
    where: str
    position: int
    content: int
    takes_labels: bool
    labels: Paths


class Spool:
    """Standard input cannot be read twice, and a PDF should not be."""

    def __init__(self, file: IO[bytes], entries: Iterable[Entry]) -> None:
        self._file = file
        self._id_hashes = array("q")
        self._dropped: set[int] = set()
        self._labels: dict[int, Paths] = {}
        for batch in in_batches(entries, lambda entry: len(entry.document.text)):
            data = msgspec.json.encode(batch)
            file.write(len(data).to_bytes(8) + data)
            self._id_hashes.extend([hash(entry.document.id) for entry in batch])

    def __len__(self) -> int:
        return len(self._id_hashes)

    def merge_duplicates(self) -> Iterator[str]:
        """Yields a sentence for each document that repeats an earlier one."""
        suspects = self._repeated_hashes()
        firsts: dict[str, _First] = {}
        for position, entry in enumerate(self._entries() if suspects else ()):
            document = entry.document
            if hash(document.id) not in suspects:
                continue
            first, content = firsts.get(document.id), hash((document.title, document.text))
            is_simple = entry.is_row and not (
                document.rejected or document.partial or document.verdicts
            )
            is_same = first and (content == first.content or not (document.title or document.text))
            if first and is_same and is_simple and first.takes_labels:
                self._dropped.add(position)
                self._labels[first.position] = first.labels
                added = "; its labels were added" if _add(document.labels, first.labels) else ""
                yield f"{entry.where} repeats {first.where}{added}."
                continue
            if first and content == first.content:
                yield f"{entry.where} repeats {first.where}."
            elif first:
                yield f"{entry.where} replaces {first.where}: same id, another text."
            labels = document.labels or {}
            firsts[document.id] = _First(entry.where, position, content, is_simple, labels)

    def documents(self) -> Iterator[Document]:
        for position, entry in enumerate(self._entries()):
            if position in self._labels:
                entry.document.labels = self._labels[position] or None
            if position not in self._dropped:
                yield entry.document

    def _repeated_hashes(self) -> set[int]:
        """Eight bytes a document, where a set of the ids would take over a hundred."""
        import numpy as np

        hashes = np.sort(np.frombuffer(self._id_hashes, np.int64))
        return set(hashes[1:][hashes[1:] == hashes[:-1]].tolist())

    def _entries(self) -> Iterator[Entry]:
        self._file.seek(0)
        while size := int.from_bytes(self._file.read(8)):
            yield from msgspec.json.decode(self._file.read(size), type=list[Entry])


def _add(new: Paths | None, labels: Paths) -> bool:
    """Add in place, and say whether any was new."""
    grew = False
    for facet, paths in (new or {}).items():
        held = labels.setdefault(facet, [])
        fresh = [path for path in paths if path not in held]
        held += fresh
        grew |= bool(fresh)
    return grew
