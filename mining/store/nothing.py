"""The tables of a site that has no lines on the chosen days: no rows, but all columns."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from mining.logs.schema import REJECTED, REQUEST
from mining.sessions.hosts import Hosts
from mining.sessions.rules import Rules
from mining.store.basis import Basis
from mining.store.deriving import derive
from mining.store.packs import Lines, Pack
from mining.store.totals import TOTALS
from mining.store.writing import LogFile
from mining.work import Work


def no_total(name: str) -> pl.DataFrame:
    return _tables()[f"total-{name}"]


def no_stays() -> pl.DataFrame:
    return _tables()["stays"]


@cache
def _tables() -> dict[str, pl.DataFrame]:
    """Those of one made-up line, emptied. So no total need declare its columns."""
    line = {"line": 1, "time": 0, "peer": "client", "target": "/", "prefetch": False}
    block = LogFile("", 0).lines(pl.DataFrame([line], REQUEST), REJECTED.to_frame(), {})
    with TemporaryDirectory(prefix="webcares-") as folder:
        pack = Pack.create(Path(folder), Lines.joined([block]), "UTC")
        (derived,) = derive(Basis(Path(folder), Rules(), Hosts()), [pack], Work(), totals=True)
        names = ["stays", *(f"total-{name}" for name in TOTALS)]
        return {name: derived.visits.read(name).clear() for name in names}
