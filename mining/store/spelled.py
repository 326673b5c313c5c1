"""Which of the pages that were found in two spellings each pack has.

What is derived from a pack goes by these alone, so adopting one costs only the days it touches.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import polars as pl

from mining.sessions.spellings import of_pages, respelling
from mining.store.basis import Basis
from mining.store.folders import Folder
from mining.store.packs import Pack
from mining.work import Work


def spelled_in(basis: Basis, packs: Sequence[Pack], work: Work) -> dict[Pack, Folder]:
    """Folders with the fact `entries`. A site without such pages needs none."""
    if not (entries := of_pages(basis.rules)):
        return {}
    folders = {pack: basis.derived("spelled", pack, entries) for pack in packs}
    tasks = ({"pack": pack.name, "folder": folder.name} for pack, folder in folders.items())
    work.spread(find_spelled, basis.pieces(tasks), "Looking for other spellings of pages")
    return folders


def find_spelled(piece: dict[str, Any], work: Work) -> None:
    basis = Basis.of_piece(piece)
    urls = Pack(basis.root / piece["pack"]).words("target", "referrer").values()
    basis.folder(piece["folder"]).write({}, entries=respelling(pl.concat(urls), basis.rules))
