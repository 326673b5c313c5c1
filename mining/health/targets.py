"""One name for each URL that may fail.

Unlike a page's name it follows no alias and keeps `index.html`, since one spelling may fail while
another works. A file or a call loses its query, which mostly differs from request to request.
"""

import polars as pl

from mining.sessions.coded import numbered_texts
from mining.sessions.hosts import Hosts
from mining.sessions.rules import Rules
from mining.sessions.urls import aliased, bare, normalised

_INDEX = r"^[^?#]*/((?i:index|default)\.\w+)(?:[?#;]|$)"


def named_targets(urls: pl.Series, is_document: pl.Series, rules: Rules) -> pl.Series:
    """
    >>> urls = pl.Series(["/a/index.php?utm_source=x&p=1", "/caf%C3%A9.css?v=2"])
    >>> named_targets(urls, pl.Series([True, False]), Rules()).to_list()
    ['/a/index.php?p=1', '/café.css']
    """
    urls = urls.cast(pl.String)
    urls = urls.zip_with(is_document, urls.str.splitn("?", 2).struct[0])
    distinct, places = numbered_texts(urls)
    parts = normalised(distinct.clone(), rules).str.splitn("?", 2)
    path, query = parts.struct[0], ("?" + parts.struct[1]).fill_null("")
    index = distinct.str.extract(_INDEX).set(~path.str.ends_with("/").fill_null(False), None)
    return (path + index.fill_null("") + query).gather(places).rename(urls.name)


def targets_of(urls: pl.DataFrame, rules: Rules, hosts: Hosts) -> pl.Series:
    """From each `target`, its `host` and whether it `is_document`. Null for another site's host."""
    names = named_targets(urls["target"], urls["is_document"], rules)
    if not hosts.names or urls["host"].null_count() == len(urls):
        return names
    host = pl.lit(bare(urls["host"]))
    further = pl.when(host.is_in(hosts.names[1:])).then("//" + host).otherwise(pl.lit(""))
    return urls.select(pl.when(own_host(hosts)).then(further + names)).to_series()


def own_host(hosts: Hosts) -> pl.Expr:
    own = (
        pl.col("host").cast(pl.String).str.strip_prefix("www.").is_in([*hosts.names, *hosts.twins])
    )
    return own.fill_null(True) if hosts.names else pl.lit(True)


def pages_of_targets(targets: pl.Series, rules: Rules) -> pl.Series:
    """
    >>> pages_of_targets(pl.Series(["/a/index.html", "//b.test/c"]), Rules()).to_list()
    ['/a/', '//b.test/c']
    """
    # Normalising would make one slash of the two before a further host.
    return aliased(targets.str.extract("^(/)/").fill_null("") + normalised(targets, rules), rules)
