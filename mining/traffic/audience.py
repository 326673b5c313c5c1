"""A visitor's device, browser, system and country. No service is asked."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import polars as pl

DEVICES = ("desktop", "phone", "tablet", "unknown")

# ua-parser tells a browser's editions and the Linux distributions apart; a report does not.
_BROWSERS = {
    "Chrome Mobile": "Chrome",
    "Chrome Mobile iOS": "Chrome",
    "Chrome Mobile WebView": "Android WebView",
    "Mobile Safari": "Safari",
    "Mobile Safari UI/WKWebView": "iOS WebView",
    "Firefox Mobile": "Firefox",
    "Firefox iOS": "Firefox",
    "Edge Mobile": "Edge",
    "IE": "Internet Explorer",
    "IE Mobile": "Internet Explorer",
    "Opera Mobile": "Opera",
    "DuckDuckGo Mobile": "DuckDuckGo",
    "QQ Browser Mobile": "QQ Browser",
    "Android": "Android Browser",
    "Google": "Google app",
    "Other": None,
}
_LINUXES = "Ubuntu,Kubuntu,Debian,Fedora,Arch Linux,Linux Mint,SUSE,openSUSE,Gentoo,CentOS,Red Hat"
_SYSTEMS = {"Mac OS X": "macOS", "Other": None} | dict.fromkeys(_LINUXES.split(","), "Linux")
_LONGEST_AGENT = 500
# What a CDN writes where it knows no country, and the registries' blocks for a whole continent.
_NO_COUNTRY = ["XX", "ZZ", "EU", "AP"]


def equipment(agents: pl.Series) -> pl.DataFrame:
    """The `device`, `browser` and `system` of each user agent.

    >>> equipment(pl.Series(["Mozilla/5.0 (Android 9; Mobile; rv:1.0) Firefox/1.0"])).row(0)
    ('phone', 'Firefox', 'Android')
    """
    rows = agents.cast(pl.String).fill_null("").to_frame("agent")
    distinct = rows.unique()
    names = [_software(agent[:_LONGEST_AGENT]) for agent in distinct["agent"]]
    software = pl.DataFrame(names, {"browser": pl.String, "system": pl.String}, orient="row")
    known = distinct.with_columns(_device(pl.col("agent")), *software.cast(pl.Categorical))
    return rows.join(known, "agent", "left", maintain_order="left").drop("agent")


def _device(agent: pl.Expr) -> pl.Expr:
    return (
        pl.when(agent == "")
        .then(pl.lit("unknown"))
        .when(agent.str.contains("(?i)ipad|tablet[^ ]|tablet$|tablet [^p]|kindle|silk/"))
        .then(pl.lit("tablet"))  # not "Tablet PC", which Windows says on any computer
        .when(agent.str.contains("(?i)mobi|iphone|ipod|opera mini|windows phone|blackberry"))
        .then(pl.lit("phone"))
        .when(agent.str.contains("Android"))  # Android's phones say "Mobile", its tablets don't
        .then(pl.lit("tablet"))
        .otherwise(pl.lit("desktop"))
        .cast(pl.Enum(DEVICES))
        .alias("device")
    )


@lru_cache(maxsize=50_000)
def _software(agent: str) -> tuple[str | None, str | None]:
    if not agent:
        return None, None
    parsed = _parser()(agent)
    browser = parsed.user_agent.family if parsed.user_agent else "Other"
    system = parsed.os.family if parsed.os else "Other"
    return _BROWSERS.get(browser, browser), _SYSTEMS.get(system, system)


@cache
def _parser() -> Callable[[str], Any]:
    from ua_parser import Domain, load_lazy_builtins
    from ua_parser.regex import Resolver

    browsers, systems, _ = load_lazy_builtins()
    resolve = Resolver((browsers, systems, []))  # makes and models take longest to compile
    return lambda agent: resolve(agent, Domain.USER_AGENT | Domain.OS)


def countries_of(clients: pl.Series) -> pl.Series:
    """The country to which each address is registered; null for names, hashes and private ones.

    >>> countries_of(pl.Series(["193.99.144.80", "10.0.0.1", None])).to_list()
    ['DE', None, None]
    """
    from iptocc import country_code

    addresses = clients.cast(pl.String).fill_null("").str.strip_prefix("::ffff:")
    return pl.Series("country", country_code(addresses.to_list()), pl.String)


def country(logged: pl.Series, clients: pl.Series) -> pl.Series:
    """The country that the log names, or else that of the address."""
    code = pl.first().cast(pl.String).str.to_uppercase()
    usable = pl.when(code.str.contains("^[A-Z]{2}$") & ~code.is_in(_NO_COUNTRY)).then(code)
    found = logged.to_frame().select(usable).to_series()
    if found.has_nulls():
        found = found.fill_null(countries_of(clients).replace(_NO_COUNTRY, None))
    return found.alias("country")
