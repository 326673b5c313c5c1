"""What a derived folder depends on, besides its lines."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from mining.sessions.classify import Classified
from mining.sessions.coded import Coded
from mining.sessions.hosts import Hosts
from mining.sessions.rules import Rules
from mining.sessions.spellings import of_pages
from mining.store.folders import Folder, digest

_NOT_DERIVED_FROM = ("hosts", "groups", "retention_days")


@dataclass(frozen=True)
class Basis:
    root: Path
    rules: Rules
    hosts: Hosts

    @classmethod
    def from_json(cls, root: Path | str, values: dict[str, Any]) -> Basis:
        hosts = values["hosts"]
        names = {name: tuple(hosts[name]) for name in ("names", "twins")}
        return cls(Path(root), Rules.from_json(values["rules"]), Hosts(**hosts | names))

    def to_json(self) -> dict[str, Any]:
        return {"rules": self.rules.to_json(), "hosts": asdict(self.hosts)}

    @classmethod
    def of_piece(cls, piece: dict[str, Any]) -> Basis:
        return cls.from_json(piece["root"], piece)

    def pieces(self, tasks: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        """For `Work.spread`: the tasks whose `folder` does not exist yet."""
        common = {"root": str(self.root), **self.to_json()}
        return [common | task for task in tasks if not self.folder(task["folder"]).exists()]

    def folder(self, name: str) -> Folder:
        return Folder(self.root / name)

    def derived(self, step: str, *inputs: Any) -> Folder:
        return Folder.derived(self.root, step, self._digest, *inputs)

    def classified(self, requests: Coded) -> Classified:
        return Classified(requests, self.rules, self.hosts)

    @cached_property
    def _digest(self) -> str:
        rules = replace(self.rules, **{name: getattr(Rules, name) for name in _NOT_DERIVED_FROM})
        # See `spelled` for the others.
        general = sorted(set(rules.found_spellings).difference(of_pages(rules)))
        rules = replace(rules, found_spellings=tuple(general))
        return digest(repr((rules, replace(self.hosts, inferred=False))))
