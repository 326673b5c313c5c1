"""One URL per page. Functions on a Series are meant for distinct values."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from urllib.parse import quote, unquote, urljoin

import numpy as np
import polars as pl

from mining.sessions.model import Sessions, numbered
from mining.sessions.rules import Pairs, Rules

DEFAULT_RULES = Rules()

TRACKING = """
    utm_* mtm_* pk_* piwik_* matomo_* hsa_* _hs* __hs* mc_cid mc_eid _ga _gl _gac gclid gclsrc
    dclid gbraid wbraid gad_* srsltid fbclid fb_action_* fb_source fb_ref msclkid yclid ysclid
    twclid ttclid igshid igsh li_fat_id epik mkt_tok vero_* oly_* rb_clickid s_cid s_kwcid ef_id
    _openstat wt.* wt_mc _ke _kx ck_subscriber_id ref_src ref_url trk trkcampaign __cf_* _
    sthash.* jsessionid phpsessid aspsessionid* sessionid session_id sessid sid cfid cftoken oscsid
    zenid sesskey _wpnonce _rsc x-sveltekit-* x-arr-log-id
""".split()  # noqa: SIM905

_ORIGIN = r"^[A-Za-z][A-Za-z0-9+.-]*://[^/?#]*"
_UNUSUAL = r"^$|^[^/]|[?#%;(\s\x00-\x1f]|/[/.]|/(?i:index|default)\."
_SESSION_IN_PATH = r"(?i);(?:jsessionid|phpsessid|sessionid|sid)=[^/;]*|/\((?:[asf]\([^)]*\))+\)"
_INDEX = r"(?i)/(?:index\.(?:s?html?|php|aspx?|jsp|cfm)|default\.(?:html?|aspx?))$"
# A run of escapes, or one blank. `re` searches faster for what begins with a class.
_ESCAPES = re.compile(r"([%\s\x00-\x1f](?:(?<!%)|[0-9A-Fa-f]{2}(?:%[0-9A-Fa-f]{2})*+))")
_SAME_IN_QUERY = {quote(letter, safe=""): letter for letter in ":/@,[]"} | {"%20": "+"}
_RESERVED = frozenset(":/?#[]@!$&'()*+,;=%\\\"<> ")


def page_of(url: str, rules: Rules = DEFAULT_RULES) -> str:
    """The page that a request's target or an absolute URL stands for.

    >>> page_of("https://example.org/a/index.html?utm_source=x&p=12&lang=d%65#top")
    '/a/?lang=de&p=12'
    """
    return pages_of(pl.Series([url]), rules).item()


def pages_of(urls: pl.Series, rules: Rules = DEFAULT_RULES) -> pl.Series:
    """`page_of` for many URLs at once. Nulls stay null."""
    return aliased(normalised(urls, rules), rules)


def normalised(urls: pl.Series, rules: Rules) -> pl.Series:
    """Paths and kept queries in one spelling (RFC 3986 §6.2.2), before any alias."""
    urls = urls.str.replace(_ORIGIN, "").rename("page")
    unusual = urls.str.contains(_UNUSUAL).arg_true()
    if len(unusual):
        urls = urls.scatter(unusual, _tidied(urls.gather(unusual), rules))
    return _in_found_spelling(urls, rules) if rules.found_spellings else urls


def folded(paths: pl.Series) -> pl.Series:
    """What all the spellings of a path have in common."""
    return paths.str.to_lowercase().str.strip_chars_end("/")


def _found(kind: str, rules: Rules) -> list[str]:
    entries = (entry.partition(" ") for entry in rules.found_spellings)
    return [name for found, _, name in entries if found == kind]


def _in_found_spelling(pages: pl.Series, rules: Rules) -> pl.Series:
    paths, queries = pages.str.splitn("?", 2).struct.unnest()
    if usual := _found("page", rules):
        names = pl.Series(usual)
        paths = folded(paths).replace_strict(folded(names), names, default=None).fill_null(paths)
    if _found("case", rules):
        paths = paths.str.to_lowercase()
    if "add" in _found("slash", rules):
        paths = paths.str.replace(r"/[^/.*]+$", "${0}/")
    elif "drop" in _found("slash", rules):
        paths = paths.str.replace("(.)/$", "${1}")
    return (paths + ("?" + queries).fill_null("")).rename("page")


def _tidied(urls: pl.Series, rules: Rules) -> pl.Series:
    urls = urls.str.replace("#.*", "")
    odd = urls.str.contains(r"[%\s\x00-\x1f]|/\.\.?(?:[/?]|$)").arg_true()
    if len(odd):
        urls = urls.scatter(odd, [respelled(url) for url in urls.gather(odd)])
    parts = urls.str.splitn("?", 2).struct.rename_fields(["path", "query"]).struct.unnest()
    path = ("/" + pl.col("path")).str.replace_all(_SESSION_IN_PATH, "")
    path = path.str.replace_all("//+", "/").str.replace(_INDEX, "/").replace("", "/")
    query = ("?" + _kept(parts["query"], rules)).fill_null("")
    return parts.select(page=path + query).to_series()


def _kept(queries: pl.Series, rules: Rules) -> pl.Series:
    """The parameters that pick content, sorted."""
    parameter = pl.col("query")
    name = parameter.str.to_lowercase()
    kept = ~name.str.contains(
        _parameters([*TRACKING, *rules.dropped_parameters, *_found("parameter", rules)])
    )
    if rules.kept_parameters:
        kept |= name.str.contains(_parameters(rules.kept_parameters))
    parameters = queries.str.split("&").to_frame("query").with_row_index("url").explode("query")
    parameters = parameters.filter(kept, parameter != "")
    # Most URLs keep one parameter or none, and need no sorting.
    several = parameters["url"].is_duplicated()
    joined = parameters.filter(several).group_by("url").agg(parameter)
    joined = joined.with_columns(parameter.list.sort().list.join("&"))
    found = pl.concat([parameters.filter(~several), joined])
    return queries.clear(len(queries)).scatter(found["url"], found["query"])


def _parameters(names: Iterable[str]) -> str:
    """Matches `name=value`, in lower case, for any of the names."""
    choices = "|".join(
        "[^=]*".join(map(pl.escape_regex, name.lower().split("*"))) for name in names
    )
    return f"^(?:amp;)?(?:{choices})(?:=|$)"


def respelled(url: str) -> str:
    """With its escapes, blanks and dot segments in one spelling."""
    parts = _ESCAPES.split(url)
    parts[1::2] = map(_unescaped, parts[1::2])
    path, mark, query = "".join(parts).partition("?")
    if "/." in path:
        path = urljoin("/", "/" + path.lstrip("/"))
    for escape, letter in _SAME_IN_QUERY.items():
        query = query.replace(escape, letter)
    return path + mark + query


@lru_cache(maxsize=4096)
def _unescaped(escapes: str) -> str:
    """Letters are shown as they are read; only what has a meaning in a URL stays escaped."""
    return "".join(
        letter
        if letter.isprintable() and letter not in _RESERVED
        else quote(letter, safe="", errors="surrogateescape")
        for letter in unquote(escapes, errors="surrogateescape")
    )


def aliased(pages: pl.Series, rules: Rules) -> pl.Series:
    """Follows aliases to their end. A pattern with `*` is applied once, first."""
    patterns = tuple(alias for alias in rules.aliases if "*" in alias[0])
    if patterns:
        pages = _rewritten(pages, patterns, carry=True)
    exact = [alias for alias in (*rules.found_aliases, *rules.aliases) if "*" not in alias[0]]
    if not exact:
        return pages
    old, new = (_as_pages(names, rules) for names in zip(*exact, strict=True))
    steps = dict(zip(old, new, strict=True))
    return pages.replace({page: _end_of_chain(page, steps) for page in steps})


def _as_pages(names: Iterable[str], rules: Rules) -> list[str]:
    written = pl.Series(list(names))
    # A page of a further host begins with two slashes, which normalising would make one.
    return (written.str.extract("^(/)/").fill_null("") + normalised(written, rules)).to_list()


def _end_of_chain(page: str, steps: dict[str, str]) -> str:
    chain = [page]
    while (page := steps.get(page, page)) not in chain:
        chain.append(page)
    return min(chain[chain.index(page) :])  # the pages of a circle all get one name


def glob(pattern: str) -> str:
    """A regular expression for a whole page, in which each `*` is a group."""
    return "^" + "(.*)".join(map(pl.escape_regex, pattern.split("*"))) + "$"


def _rewritten(pages: pl.Series, patterns: Pairs, *, carry: bool) -> pl.Series:
    """Each page by the first pattern that fits it. With `carry`, each `*` keeps its text."""
    page = pl.first()
    choices = []
    for old, new in patterns:
        first, *rest = new.replace("$", "$$").split("*")
        template = (
            first + "".join(f"${{{number}}}{text}" for number, text in enumerate(rest, 1))
            if carry
            else new.replace("$", "$$")
        )
        fits = page.str.contains(glob(old))
        choices.append(pl.when(fits).then(page.str.replace(glob(old), template)))
    return pages.to_frame().select(pl.coalesce(*choices, page)).to_series()


def groups_of(pages: pl.Series, rules: Rules) -> pl.Series:
    """The name of each page's group, or else its own."""
    return _rewritten(pages, rules.groups, carry=False)


def grouped(sessions: Sessions, rules: Rules) -> Sessions:
    """The same sessions, with each page that is in a group named after its group.

    >>> sessions = Sessions.from_lists([["/", "/product/1", "/product/2"]])
    >>> grouped(sessions, Rules(groups={"/product/*": "Products"}))[0]
    ['/', 'Products', 'Products']
    """
    if not rules.groups:
        return sessions
    names, ids = numbered(groups_of(sessions.pages, rules))
    ids = np.append(ids, np.int32(-1))  # where "no referrer" points
    referrers = None if sessions.referrers is None else ids[sessions.referrers]
    return replace(sessions, pages=names, clicks=ids[sessions.clicks], referrers=referrers)


def hosts_of(urls: pl.Series) -> pl.Series:
    """The host of each absolute URL, in lower case and without a port; else null."""
    absolute = urls.str.contains("^[A-Za-z][A-Za-z0-9+.-]*://")
    authorities = urls.str.splitn("/", 4).struct[2].set(~absolute.fill_null(False), None)
    known = authorities.unique().drop_nulls()
    hosts = known.str.extract(r"^(?:[^?#@]*@)?(\[[0-9A-Fa-f:.]+\]|[^?#:@\x00-\x20]+)")
    hosts = hosts.str.to_lowercase().str.strip_chars("[].")
    found = authorities.replace_strict(known, hosts, default=None, return_dtype=pl.String)
    return found.rename(urls.name)


def bare(hosts: pl.Series) -> pl.Series:
    """`www.example.org` is the same site as `example.org`."""
    return hosts.str.strip_prefix("www.")
