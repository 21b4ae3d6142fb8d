"""The files behind a name: standard input, gzipped files, folders and zip archives."""

import gzip
import io
import lzma
import os
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO
from zipfile import BadZipFile, ZipFile

from facetry.domain.errors import BadInput, NotFound, TooLarge

MAX_FILE_BYTES = 512 * 2**20
"""For formats that have to be read whole."""
MAX_MEMBERS = 1_000_000
FREELY_UNPACKED_BYTES = 256 * 2**20
MAX_PACKING_RATIO = 100
"""Beyond the free size. Prose packs to about a third, and spreadsheets to a twentieth."""

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini"}
_SUBJECT_SUFFIXES = (".tsv", ".key")

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass
class Source:
    """One file, which can be opened any number of times until the next one is asked for."""

    name: str
    """As messages give it."""
    id: str
    """For a file that is one document. A stream without a name has none."""
    opener: Opener
    folders: tuple[str, ...] = ()
    """The subfolders that it lies in, within the folder or archive that was named."""
    subjects: "Source | None" = None
    """The file beside a text that lists its subjects, in Annif's full-text corpora."""
    unpacked_limit: int | None = None
    """Set on opening. The files in an archive share its limit, so that nesting gains nothing."""
    encodings: dict[tuple[str, ...] | None, str] = field(default_factory=dict)
    """What was detected among each set of candidates. It costs more than reading a small file."""
    uri_names: dict[str, str] = field(default_factory=dict)
    """The names that the file gives beside the URIs in its labels."""
    facts: dict[str, str] = field(default_factory=dict)
    """How it was read."""
    notes: dict[str, None] = field(default_factory=dict)
    """What its owner may not expect, each said once."""

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name.lower().removesuffix(".gz")).suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.opener() as file:
            if self.unpacked_limit is None:
                size = file.seek(0, os.SEEK_END)
                self.unpacked_limit = max(FREELY_UNPACKED_BYTES, MAX_PACKING_RATIO * size)
            file.seek(0)
            is_gzipped = file.read(2) == b"\x1f\x8b"
            file.seek(0)
            limit = self.unpacked_limit
            yield io.BufferedReader(_Gunzipped(file, limit), 2**18) if is_gzipped else file

    def head(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)

    def read(self, limit: int = MAX_FILE_BYTES) -> bytes:
        with self.open() as file:
            data = bytearray()
            while chunk := file.read(2**20):
                data += chunk
                if len(data) > limit:
                    raise TooLarge(f"It is over the limit of {limit // 2**20} MB. Split it.")
        return bytes(data)

    def note(self, remark: str) -> None:
        self.notes[remark] = None


class _Gunzipped(gzip.GzipFile):
    def __init__(self, file: IO[bytes], limit: int) -> None:
        super().__init__(fileobj=file, mode="rb")
        self._limit = limit
        # The trailer's size may be garbage, in a file that was cut off. Where it is past the limit,
        # unpacking at once finds the true fault without parsing all that comes before it.
        file.seek(max(0, file.seek(0, os.SEEK_END) - 4))
        is_suspect = int.from_bytes(file.read(4), "little") > limit
        file.seek(0)
        while is_suspect and self.read(2**20):
            pass
        self.rewind()

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(-1 if size is None else size)
        _check_unpacked(self.tell(), self._limit)
        return data


def _check_unpacked(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(
            f"It unpacks past the limit, which is {FREELY_UNPACKED_BYTES // 2**20} MB or "
            f"{MAX_PACKING_RATIO} times the packed size. Unpack it yourself, or split it."
        )


@contextmanager
def readable() -> Iterator[None]:
    """Turns what libraries raise on a broken file into `BadInput`."""
    try:
        yield
    except (BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError) as error:
        raise BadInput(f"It is damaged or cut short: {error}") from None
    except UnicodeError as error:
        raise BadInput(f"It is cut short, or needs another --encoding: {error}") from None
    except RecursionError:
        raise TooLarge("It is nested too deeply to be read.") from None
    except (PermissionError, FileNotFoundError, NotImplementedError) as error:
        raise BadInput(f"It cannot be opened: {error}") from None


@contextmanager
def open_zip(source: Source) -> Iterator[ZipFile]:
    """An archive or office file of bounded size. No member is ever written to disk."""
    with source.open() as file, ZipFile(file) as archive:
        members = archive.infolist()
        if len(members) > MAX_MEMBERS:
            raise TooLarge(f"It holds over {MAX_MEMBERS:,} files, which is the limit. Split it.")
        if any(member.flag_bits & 1 for member in members):
            raise BadInput("It is encrypted. Save it again without a password.")
        # zipfile never reads a member past the size that it declares.
        _check_unpacked(sum(member.file_size for member in members), source.unpacked_limit or 0)
        yield archive


def named_sources(names: Sequence[Path | str]) -> Iterator[Source]:
    """A file's id is its path from the nearest folder that holds everything named."""
    paths = {name: Path(os.path.abspath(name)) for name in names if str(name) != "-"}  # noqa: PTH100
    for name, path in paths.items():
        if not path.exists():
            raise NotFound(f"There is no file or folder {str(name)!r}.")
    base = os.path.commonpath([path.parent for path in paths.values()] or [Path.cwd()])
    for name in names:
        if str(name) == "-":
            yield from streamed_source("standard input", sys.stdin.buffer)
            continue
        path = paths[name]
        id = path.relative_to(base).as_posix()
        if path.is_dir():
            yield from _members(str(Path(name)), id, _files_below(path))
        elif path.is_file():
            yield Source(str(name), id, partial(_open_path, path))
        else:
            with path.open("rb") as pipe:
                yield from streamed_source(str(name), pipe)


def streamed_source(name: str, stream: IO[bytes], id: str = "") -> Iterator[Source]:
    """A stream is copied first, since finding its format and encoding means reading it twice."""
    with TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield Source(name or "the upload", id, lambda: nullcontext(copy))


def archived_sources(source: Source) -> Iterator[Source]:
    with open_zip(source) as archive:
        listed = {m.filename.replace("\\", "/"): m for m in archive.infolist() if not m.is_dir()}
        files: dict[str, Opener] = {path: partial(archive.open, m) for path, m in listed.items()}
        members = list(_members(source.name, source.id, files))
        share = (source.unpacked_limit or 0) / max(1, sum(m.file_size for m in listed.values()))
        # Zipping a folder puts the folder itself at the top, where it is no category.
        is_wrapped = len({member.folders[:1] for member in members}) == 1
        is_wrapped = is_wrapped and (
            any(len(member.folders) > 1 for member in members)
            or members[0].folders == (PurePosixPath(source.name).stem,)
        )
        for member in members:
            member.folders = source.folders + member.folders[is_wrapped:]
            size = listed[member.name.removeprefix(f"{source.name}/")].file_size
            member.unpacked_limit = int(share * size)
            yield member


def _open_path(path: Path) -> IO[bytes]:
    return path.open("rb")


def _files_below(folder: Path) -> dict[str, Opener]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): partial(_open_path, path) for path in paths}


def _members(name: str, id: str, files: dict[str, Opener]) -> Iterator[Source]:
    sources = {
        path: Source(f"{name}/{path}", f"{id}/{path}".lstrip("/"), files[path], parts[:-1])
        for path in sorted(files)
        if not any(map(_is_clutter, parts := PurePosixPath(path.lstrip("/")).parts))
    }
    for path in [path for path in sources if path.endswith(".txt")]:
        beside = [sources.pop(path[:-4] + suffix, None) for suffix in _SUBJECT_SUFFIXES]
        sources[path].subjects = beside[0] or beside[1]
    yield from sources.values()


def _is_clutter(name: str) -> bool:
    return name != ".." and (name.startswith((".", "~$")) or name.lower() in _CLUTTER)
