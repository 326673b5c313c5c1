"""Spellings that a server treats alike, found from its answers.

They become entries of the rule `found_spellings`, which `urls.normalised` applies:

| Entry | Meaning |
|---|---|
| `page /team/` | That page, with any letter case and with or without the last slash |
| `slash add`, `slash drop` | All pages, with or without the last slash |
| `case lower` | All pages, in any letter case |
| `parameter NAME` | A parameter that picks no content |

Votes come from one day's lines at a time and add up, so packing changes nothing.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl
from polars import col

from mining.sessions.coded import Coded
from mining.sessions.documents import Kind, kinds_of
from mining.sessions.hosts import Hosts
from mining.sessions.prefetches import carried_pages
from mining.sessions.rules import Rules
from mining.sessions.urls import DEFAULT_RULES, bare, folded, normalised, respelled

Vote = tuple[str, str | None, str, bool, int, int]
"""The kind (slash, case or parameter), host, path or name, if alike, first day, and requests."""

_GENERAL = 3
"""Pages that must show a habit before it is taken for the whole server's."""
_MOST_PAGES = 20
"""Each new entry has the days that it touches derived again, so their number is bounded."""
_FEWEST_VALUES = 20
_SAME_SIZE = 0.02  # A page may hold the time, a token or its own URL.
_TOKEN = r"(?-u)=(?:[\w.~-]{0,40}\d){3}[\w.~-]*(?:&|$)"
_VOTE = ["kind", "host", "name", "alike"]


def votes_of(requests: Coded, counted: np.ndarray) -> list[Vote]:
    """What the counted rows, which have a `day`, say about spellings."""
    targets = requests.words["target"]
    paths = targets.str.splitn("?", 2).struct[0]
    spellings = paths.unique()
    twins = spellings.filter(folded(spellings).is_duplicated())
    votes = []
    for chosen, vote in (
        (paths.is_in(twins.implode()), _on_paths),
        (targets.str.contains(_TOKEN), _on_parameters),
    ):
        if len(answers := _answers(requests, counted, chosen.arg_true())):
            tallies = vote(answers).group_by(_VOTE).agg(pl.min("day"), pl.sum("requests"))
            votes += tallies.sort("requests", *_VOTE).tail(1000).rows()
    return votes


def _answers(requests: Coded, counted: np.ndarray, codes: pl.Series) -> pl.DataFrame:
    """How the server answered those of these targets that are pages."""
    if codes.is_empty():
        return pl.DataFrame()
    targets = requests.words["target"].gather(codes)
    documents = kinds_of(targets) == Kind.DOCUMENT.value
    parts = normalised(targets.filter(documents), DEFAULT_RULES).str.splitn("?", 2)
    pages = parts.struct.rename_fields(["path", "query"]).struct.unnest()
    pages = pages.with_columns(target=codes.filter(documents))
    gets = (requests.words["method"] == "GET").arg_true().implode()
    rows = requests.rows.filter(counted, col("target").is_in(pages["target"].implode()))
    rows = rows.filter(col("method").is_in(gets), col("status").is_in([200, 301, 302, 308, 404]))
    size = pl.when(col("status") == 200).then("bytes")
    hosts = bare(requests.words["host"]).gather(rows["host"])
    return rows.select("day", "target", "status", size=size, host=hosts).join(pages, "target")


def _alike(one: pl.Expr, other: pl.Expr) -> pl.Expr:
    return ((one - other).abs() <= _SAME_SIZE * one) & (one > 0)


def _on_paths(answers: pl.DataFrame) -> pl.DataFrame:
    """Compares each spelling with the others of its page that were asked for on the same day."""
    spellings = (
        answers.filter(col("status").ne(200) | col("size").is_not_null())
        .group_by("day", "host", "path", "query")
        .agg(pl.median("size"), requests=pl.len())
    )
    spellings = spellings.with_columns(page=folded(spellings["path"]))
    pairs = spellings.join(spellings, ["day", "host", "page", "query"], nulls_equal=True)
    pairs = pairs.filter(col("path") != col("path_right"), col("size").is_not_null())
    only_slash = col("path").str.strip_chars_end("/") == col("path_right").str.strip_chars_end("/")
    return pairs.with_columns(
        kind=pl.when(only_slash).then(pl.lit("slash")).otherwise(pl.lit("case")),
        name="path",
        alike=_alike(col("size"), col("size_right")).fill_null(False),
    )


def _on_parameters(answers: pl.DataFrame) -> pl.DataFrame:
    """A parameter is noise where its value is new each time, and the page stays the same."""
    uses = (
        answers.drop_nulls("size")
        .with_columns(pair=col("query").str.split("&"))
        .explode("pair")
        .filter(col("pair").str.contains(_TOKEN), col("pair").str.contains("=.{10}"))
        .with_columns(name=col("pair").str.extract("^([^=*]{1,60})=").str.to_lowercase())
        .drop_nulls("name")
    )
    same_page = ["day", "host", "name", "path"]
    is_new = pl.len().over(*same_page, "pair") == 1
    return uses.with_columns(
        kind=pl.lit("parameter"),
        alike=is_new & _alike(col("size"), pl.median("size").over(same_page)),
        requests=pl.lit(1, pl.UInt32),
    ).filter(pl.len().over(same_page) > 2)


def with_spellings(rules: Rules, hosts: Hosts, votes: Iterable[Vote]) -> Rules:
    """The rules with the `found_spellings` that these votes support, but for those refused."""
    alike: dict[str, Counter[str]] = {kind: Counter() for kind in ("slash", "case", "parameter")}
    unlike: dict[str, Counter[str]] = {kind: Counter() for kind in alike}
    own = {None, *hosts.names, *hosts.twins}
    # The earliest come first, so that later days add entries and seldom replace one.
    for kind, host, name, is_alike, _, requests in sorted(
        votes, key=lambda vote: (vote[4], vote[2])
    ):
        if host in own or not hosts.logged:
            (alike if is_alike else unlike)[kind][name] += requests

    found, pages = [], Counter[str]()
    for kind in ("slash", "case"):
        paths = Counter({path: n for path, n in alike[kind].items() if n > unlike[kind][path]})
        same = len(set(map(_folded, paths)))
        different = len(set(map(_folded, unlike[kind].keys() - paths.keys())))
        if same < max(_GENERAL, 2 * different):
            pages += paths
        elif kind == "case":
            found.append("case lower")
        else:
            slashed = sum(n for path, n in paths.items() if path.endswith("/"))
            found.append("slash add" if 2 * slashed >= paths.total() else "slash drop")
    found += [f"page {path}" for path in _commonest_spellings(pages)[:_MOST_PAGES]]
    found += [
        f"parameter {name}"
        for name, count in alike["parameter"].items()
        if count >= max(_FEWEST_VALUES, 4 * unlike["parameter"][name])
    ]
    return replace(rules, found_spellings=tuple(sorted(set(found) - set(rules.refused_spellings))))


def _folded(path: str) -> str:
    return path.lower().rstrip("/")


def _commonest_spellings(paths: Counter[str]) -> list[str]:
    """One for each page that has two."""
    pages: dict[str, list[str]] = {}
    for path in paths:
        pages.setdefault(_folded(path), []).append(path)
    return [
        max(both, key=lambda path: (paths[path], path)) for both in pages.values() if len(both) > 1
    ]


def of_pages(rules: Rules) -> list[str]:
    """The entries that change nothing but the URLs of their one page, as no other rule names it."""
    entries = [entry for entry in rules.found_spellings if entry.startswith("page ")]
    if not entries:
        return []
    pairs = (*rules.aliases, *rules.found_aliases)
    typed = [*rules.ignored_pages, *(page for pair in pairs for page in pair)]
    named = " ".join(map(respelled, typed)).lower()
    return [entry for entry in entries if _folded(entry.removeprefix("page /")) not in named]


def respelling(urls: pl.Series, rules: Rules) -> list[str]:
    """Those entries `of_pages` that change one of these URLs.

    >>> rules = Rules(found_spellings=("page /a/", "page /b/"))
    >>> respelling(pl.Series(["/a/", "https://example.org/B?c=d"]), rules)
    ['page /b/']
    """
    if not (entries := of_pages(rules)):
        return []
    urls = pl.concat([urls, carried_pages(urls).drop_nulls()])
    paths = normalised(urls.str.splitn("?", 2).struct[0].unique(), DEFAULT_RULES)
    others = paths.filter(~("page " + paths).is_in(entries))
    changed = set(folded(others))
    return [entry for entry in entries if _folded(entry.removeprefix("page ")) in changed]


def described(entry: str) -> str:
    """An entry of `found_spellings`, in words."""
    kind, _, name = entry.partition(" ")
    return {
        "page": f"{name} is one page, in any letter case and with or without a last slash",
        "slash": "A slash at the end of a path makes no difference",
        "case": "Upper and lower case in a path make no difference",
        "parameter": f"The parameter {name} is new on each request, and picks no content",
    }.get(kind, entry)
