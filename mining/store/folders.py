"""A folder of tables and a few facts, which appears whole and then never changes."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from secrets import token_hex
from typing import Any

import polars as pl

from mining.derivation import DERIVATION

_PLAIN = ("evidence", "fates", "clicks", "total-visitors")
"""Derived tables of numbers alone. As Arrow files they are written eight times as fast."""


def digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=12).hexdigest()


@dataclass(frozen=True)
class Folder:
    path: Path

    @classmethod
    def derived(cls, root: Path, step: str, *inputs: Any) -> Folder:
        """Named after all that goes into it. If it exists, the step need not be done again."""
        text = repr((DERIVATION, inputs))
        return cls(root / f"{step}-{digest(text)}")

    def __repr__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return self.path.name

    def exists(self) -> bool:
        return self.path.exists()

    @property
    def facts(self) -> dict[str, Any]:
        return _facts(self.path)

    def scan(self, table: str) -> pl.LazyFrame:
        return scan([self], table)

    def read(self, table: str) -> pl.DataFrame:
        return self.scan(table).collect()

    def write(self, tables: Mapping[str, pl.DataFrame], **facts: Any) -> None:
        """All is on the disk before the folder has its name, so a crash leaves no half of one."""
        draft = self.path.with_name(f"draft-{token_hex(12)}")
        draft.mkdir(parents=True)
        with ThreadPoolExecutor() as disk:  # which waits for one file while the next is made
            (draft / "facts.json").write_text(json.dumps(facts))
            synced = [disk.submit(_sync, draft / "facts.json")]
            for name, table in tables.items():
                with (draft / _file(name)).open("wb") as file:
                    if name in _PLAIN:
                        table.write_ipc(file, record_batch_size=2**15)
                    else:
                        # With one group of rows, statistics would let no reader skip anything.
                        table.write_parquet(
                            file, compression="lz4", row_group_size=2**22, statistics=False
                        )
                synced.append(disk.submit(_sync, draft / _file(name)))
        for done in synced:
            done.result()
        try:
            draft.rename(self.path)
        except OSError:
            if not self.exists():  # else a second delivery of the same task was quicker
                raise
            shutil.rmtree(draft)


@lru_cache(maxsize=8192)
def _facts(path: Path) -> dict[str, Any]:
    """Each version of a site names mostly the folders of the one before."""
    return json.loads((path / "facts.json").read_bytes())


@lru_cache(maxsize=8192)
def small_table(folder: Folder, table: str) -> pl.DataFrame:
    """For one of a few rows, which take far less memory than opening their file takes time."""
    return folder.read(table)


def _sync(path: Path) -> None:
    with path.open("r+b") as written:
        os.fsync(written.fileno())


def scan(folders: Iterable[Folder], table: str) -> pl.LazyFrame:
    paths = [folder.path / _file(table) for folder in folders]
    if table in _PLAIN:
        return pl.scan_ipc(paths, glob=False, hive_partitioning=False)
    return pl.scan_parquet(paths, glob=False, hive_partitioning=False)


def _file(table: str) -> str:
    return f"{table}.arrow" if table in _PLAIN else f"{table}.parquet"


def sweep(root: Path, kept: Iterable[str]) -> None:
    """Deletes every other folder under the root. Nobody may be writing there."""
    for name in {path.name for path in root.glob("*")}.difference(kept):
        # Renamed first: half a folder under its old name would pass for a whole one.
        with suppress(FileNotFoundError):  # the last draft of a killed job's piece can move
            shutil.rmtree((root / name).rename(root / f"draft-{token_hex(12)}"))
