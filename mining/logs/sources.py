"""Finds the files in folders and archives, and decompresses them within limits."""

from __future__ import annotations

import bz2
import lzma
import os
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import IO, Any

from isal import igzip_lib

from mining.errors import InputError
from mining.logs.text import CutOffError
from mining.plain_text import cleaned

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_EXPANSION = 500
"""How many times its own size a compressed file may grow, once it is past `FREE_EXPANSION`."""
FREE_EXPANSION = 256 << 20
PACKED = (".gz", ".bz2", ".xz", ".zst")
MAX_NESTING = 6
MAX_MEMBERS = 200_000

_PIECE = 1 << 19
_PACKED_PIECE = 1 << 17
_HEAD = 512
_ZIP = (b"PK\3\4", b"PK\5\6")
_BZIP2 = rb"BZh[1-9]"
_COMPRESSIONS: dict[bytes, Callable[[], Any]] = {
    rb"\x1f\x8b": lambda: igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP),
    _BZIP2: bz2.BZ2Decompressor,
    rb"\xfd7zXZ\0": lambda: lzma.LZMADecompressor(memlimit=1 << 29),
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.ZstdDecompressor,
}
_DAMAGE: tuple[Any, ...] = (
    OSError,
    zlib.error,
    igzip_lib.IsalError,
    lzma.LZMAError,
    zstd.ZstdError,
    tarfile.TarError,
    zipfile.BadZipFile,
    NotImplementedError,
)
_OTHER_KINDS = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP": "a picture",
    rb"%PDF-": "a PDF document",
    rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18": "packed with 7z, RAR or LZ4; unpack it first",
    rb"SQLite format|PAR1": "a database file",
    rb"\x7fELF|MZ\x90": "a program",
    rb"\xd0\xcf\x11\xe0": "an Office document",
    rb"LPKSHHRH": "a systemd journal; export it with journalctl",
}


@dataclass
class Source:
    """One file. Its `pieces` must be read before the next source is asked for."""

    name: str
    pieces: Iterator[bytes]
    named: bool
    """Whether the user named this very file, and not a folder or archive that holds it."""
    kind: str = ""
    """What it is instead, if its first bytes show that it is no log."""
    packed: bool = False


class Stream:
    """Stands in the place of a path, for a log that is no file."""

    def __init__(self, name: str, pieces: Iterable[bytes]) -> None:
        self.name, self._pieces, self._rest = name, filter(None, pieces), memoryview(b"")

    def __str__(self) -> str:
        return self.name

    def open(self, mode: str) -> nullcontext[Stream]:
        return nullcontext(self)

    def read(self, size: int) -> bytes:
        rest = self._rest or memoryview(next(self._pieces, b""))
        self._rest = rest[size:]
        return bytes(rest[:size])

    def seekable(self) -> bool:
        return False


Input = str | PathLike[str] | Stream


def is_plain(head: bytes) -> bool:
    """Whether a file that begins so is neither compressed, nor an archive, nor of another kind."""
    if any(re.match(magic, head, re.S) for magic in (*_COMPRESSIONS, *_OTHER_KINDS)):
        return False
    return not (head.startswith(_ZIP) or head[257:262] == b"ustar")


class Inputs:
    """The files that some paths stand for, in order."""

    def __init__(self, paths: Iterable[Input]) -> None:
        self._files = [file for path in paths for file in _files(path)]
        self.size = sum(size for _, _, size in self._files)
        """Bytes on disk; 0 for a pipe."""
        self.done = 0
        self.cut_off: list[str] = []
        """The compressed files that ended early."""
        self._expanded = self._members = self._size = self._before = 0
        self._position: Callable[[], int] | None = None

    def __iter__(self) -> Iterator[Source]:
        for path, named, size in self._files:
            name = "stdin" if str(path) == "-" else cleaned(str(path))
            self._expanded, self._members, self._size, self._before = 0, 0, size, self.done
            with _reporting(name), ExitStack() as stack:
                file = (
                    sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
                )
                self._position = file.tell if file.seekable() else None
                yield from self._open(name, file, named, 0)
            self.done = self._before + size

    def _open(self, name: str, file: Any, named: bool, depth: int) -> Iterator[Source]:
        if depth > MAX_NESTING:
            raise InputError(f"{name}: packed more than {MAX_NESTING} layers deep, the limit")
        stream = _Stream(file, lambda size: self._count(name, size, depth))
        head = stream.head
        for magic in _COMPRESSIONS:
            if re.match(magic, head):
                on_disk = depth == 0 and file.seekable() and name != "stdin"
                quick = magic == _BZIP2 and on_disk
                unpacked = _Bzip2File(file) if quick else _Unpacked(stream, magic)
                yield from self._open(name, unpacked, named, depth + 1)
                return
        if head.startswith(_ZIP):
            members = _zip_members(name, file if depth == 0 and file.seekable() else stream)
        elif head[257:262] == b"ustar":
            members = _tar_members(stream)
        else:
            kinds = (kind for magic, kind in _OTHER_KINDS.items() if re.match(magic, head, re.S))
            yield Source(name, self._pieces(name, stream), named, next(kinds, ""), depth > 0)
            return
        for member, inner in members:
            self._members += 1
            if self._members > MAX_MEMBERS:
                raise InputError(f"{name}: holds more than {MAX_MEMBERS:,} files, the limit")
            if not _is_hidden(PurePosixPath(member).parts):
                inner_name = cleaned(f"{name}/{PurePosixPath(member)}")
                with _reporting(inner_name):
                    yield from self._open(inner_name, inner, False, depth + 1)

    def _pieces(self, name: str, stream: _Stream) -> Iterator[bytes]:
        with _reporting(name):
            while piece := stream.read(_PIECE):
                yield piece
        if stream.cut_off:
            self.cut_off.append(name)
            raise CutOffError

    def _count(self, name: str, size: int, depth: int) -> None:
        if self._position:
            self.done = self._before + self._position()
        elif depth == 0:
            self.done += size
        if depth == 0:
            return
        self._expanded += size
        packed = max(self._size, self.done - self._before)
        if self._expanded > max(FREE_EXPANSION, MAX_EXPANSION * packed):
            raise InputError(
                f"{name}: unpacks to more than {MAX_EXPANSION} times its size, the limit; "
                "if it really is a log, unpack it first"
            )


class _Stream:
    """Shows its first bytes, counts all, and hands over what a cut-off file still holds."""

    def __init__(self, file: IO[bytes], count: Callable[[int], None]) -> None:
        self._read = getattr(file, "read1", file.read)
        self._count = count
        self.cut_off = False
        self.head = self._unread = b""
        while len(self.head) < _HEAD and (more := self.read(_HEAD)):
            self.head += more
        self._unread = self.head

    def read(self, size: int = -1) -> bytes:
        size = _PIECE if size < 0 else size
        if self._unread:
            data, self._unread = self._unread[:size], self._unread[size:]
            return data
        try:
            data = b"" if self.cut_off else self._read(size)
        except EOFError:
            data, self.cut_off = b"", True
        self._count(len(data))
        return data

    def seekable(self) -> bool:
        return False


class _Unpacked:
    """Decompresses one stream after another. Unlike `gzip.open`, it loses nothing at a cut."""

    def __init__(self, file: _Stream, magic: bytes) -> None:
        self._file, self._new = file, _COMPRESSIONS[magic]
        self._decompressor = self._new()

    def read(self, size: int) -> bytes:
        while True:
            packed, hungry = b"", False
            if self._decompressor.eof:
                packed = self._decompressor.unused_data
                while not (packed := packed.lstrip(b"\0")):
                    if not (packed := self._file.read(_PACKED_PIECE)):
                        return b""
                self._decompressor = self._new()
            elif hungry := self._decompressor.needs_input:
                packed = self._file.read(_PACKED_PIECE)
            if data := self._decompressor.decompress(packed, size):
                return data
            if not packed and hungry and not self._decompressor.eof:
                raise EOFError


class _Bzip2File:
    """Ten times as fast as `bz2`, which takes over at any cut, damage or padding."""

    def __init__(self, file: IO[bytes]) -> None:
        import indexed_bzip2

        self._file, self._size = file, Path(file.name).stat().st_size
        self._quick = indexed_bzip2.open(file.name, parallelization=1)
        self._careful: _Unpacked | None = None
        self._given = 0

    def read(self, size: int) -> bytes:
        if not self._careful:
            with suppress(RuntimeError, ValueError):
                data = self._quick.read1(size)
                position = self._file.seek(self._quick.tell_compressed() // 8)  # for progress
                if data or position >= self._size:
                    self._given += len(data)
                    return data
            self._file.seek(0)
            self._careful = _Unpacked(_Stream(self._file, lambda size: None), _BZIP2)
            while self._given and (again := self._careful.read(min(self._given, _PIECE))):
                self._given -= len(again)
        return self._careful.read(size)


@contextmanager
def _reporting(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{name}: {error.strerror.lower()}") from None
        raise InputError(f"{name}: the archive is damaged or incomplete ({error})") from None


def _zip_members(name: str, file: Any) -> Iterator[tuple[str, IO[bytes]]]:
    with ExitStack() as stack:
        if not file.seekable():  # a zip's index is at its end
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            file = copy
        archive = stack.enter_context(zipfile.ZipFile(file))
        if "[Content_Types].xml" in archive.namelist():
            return
        for member in archive.infolist():
            if member.flag_bits & 1:
                raise InputError(f"{name}: is protected by a password; unpack it first")
            # `zipfile` unpacks the other methods in one go, however much they hold.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{name}: is a zip that does not use Deflate; unpack it first")
            if not member.is_dir():
                with archive.open(member) as inner:
                    yield member.filename, inner


def _tar_members(stream: Any) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as archive:
        for member in archive:
            if member.isfile() and (inner := archive.extractfile(member)):
                yield member.name, inner


def _files(name: Input) -> list[tuple[Any, bool, int]]:
    """Each file with whether it was named, and its size."""
    if isinstance(name, Stream):
        return [(name, True, 0)]
    if isinstance(name, Found):
        with _reporting(name):
            return [(Path(name), False, Path(name).stat().st_size)]
    if name == "":  # an unset variable, which Path would take for the current folder
        raise InputError("a file's name is empty")
    if str(path := Path(name)) == "-":
        return [(path, True, 0)]
    with _reporting(str(path)):
        if not path.is_dir():
            return [(path, True, path.stat().st_size)]
        return [file for found in files_in(str(path)) for file in _files(found)]


class Found(str):
    """The path of a file in a folder. If it is no log, it is passed over."""


def files_in(folder: str) -> list[Found]:
    """All below it that are not hidden, in the order in which they were written."""
    return sorted((Found(entry.path) for entry in entries_in(folder)), key=_oldest_first)


def rotated_first(paths: list[str]) -> list[str]:
    """Each log's numbered files from the oldest on, which is not how a shell lists them.

    >>> rotated_first(["b.log", "b.log.1", "b.log.10.gz", "b.log.2.gz", "a.log"])
    ['b.log.10.gz', 'b.log.2.gz', 'b.log.1', 'b.log', 'a.log']
    """
    logs: dict[str, list[str]] = {}
    for path in paths:
        logs.setdefault(_oldest_first(path)[0], []).append(path)
    return [path for files in logs.values() for path in sorted(files, key=_oldest_first)]


def entries_in(folder: str) -> Iterator[os.DirEntry[str]]:
    with suppress(PermissionError, FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name[0] in "._" and _is_hidden([entry.name]):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from entries_in(entry.path)
            elif entry.is_file():
                yield entry


def _is_hidden(parts: Iterable[str]) -> bool:
    return any(part == "__MACOSX" or re.match(r"\.[^.]", part) for part in parts)


def _oldest_first(path: str) -> tuple[str, int]:
    """logrotate counts backwards: access.log.2.gz, access.log.1, access.log."""
    name = path.rpartition(".")[0] if path.endswith(PACKED) else path
    stem, dot, count = name.rpartition(".")
    is_rotated = dot and len(count) <= 3 and count.isdecimal()
    return (stem, -int(count)) if is_rotated else (name, 0)
