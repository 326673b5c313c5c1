"""A visit's channel, source and campaign, from its referrer and the URL that it asked for."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote_plus

import polars as pl

from mining.sessions.coded import numbered_texts
from mining.sessions.rules import CHANNELS, Pairs, name_and_channel

LONGEST_NAME = 200


class Source(NamedTuple):
    name: str | None
    channel: str


# Parameters that a network adds to its links. Facebook adds fbclid to every link, paid or not.
CLICK_IDS = {
    **dict.fromkeys(["gclid", "gbraid", "wbraid", "dclid", "gad_source"], Source("Google", "paid")),
    "msclkid": Source("Bing", "paid"),
    "yclid": Source("Yandex", "paid"),
    "ttclid": Source("TikTok", "paid"),
    "twclid": Source("X", "paid"),
    "li_fat_id": Source("LinkedIn", "paid"),
    "rdt_cid": Source("Reddit", "paid"),
    "mc_cid": Source("Mailchimp", "email"),
    "fbclid": Source("Facebook", "social"),
}
_ADS = "|".join(name for name, source in CLICK_IDS.items() if source.channel == "paid")
_OTHER_IDS = "|".join(name for name, source in CLICK_IDS.items() if source.channel != "paid")
_MEDIUMS = {
    "paid": r"cp[cmva]|ppc|paid.*|.*[-_ ](?:cpc|ppc|paid|ads?)|ads?|display|banner|retargeting",
    "email": r"e[-_ ]?mail.*|mail|newsletter.*",
    "social": r"social.*|sm|organic[-_ ]social",
}
_MAIL = re.compile(r"(?:web|e-?)?mail\d*\.[^.]+\..+|e-?mail|[^.]*newsletter[^.]*")
_COUNTRY_ENDING = re.compile(r"\.(?:com?\.[a-z]{2}|[a-z]{2}|com|cat)$")
_PARAMETER = r"(?i)[?&](?:amp;)?"
_TAGS = "(?:utm|mtm|pk)"
# The parameters by which forums and video sites tell their pages apart. Others may hold secrets.
_PAGE_NUMBER = r"[?&]((?:id|v|p|t|topic)=[0-9A-Za-z_.-]{1,20})(?:[&#]|$)"


@lru_cache(maxsize=16)
def _table(own: Pairs) -> dict[str, Source]:
    """Sources by host or spelling, with a site's `own` before the known ones."""
    table: dict[str, Source] = {}
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    for channel, names in listed.items():
        for name, entries in names.items():
            table.setdefault(name.lower(), Source(name, channel))
            table |= dict.fromkeys(entries, Source(name, channel))
    for entry, text in own:
        name, stated = name_and_channel(text)
        usual = table.setdefault(name.lower(), Source(name, stated or "referral"))
        table[entry] = Source(name, stated or usual.channel)
    return table


def source_of(host: str, own: Pairs = ()) -> Source:
    """The source that a host, an app or a value of `utm_source` stands for.

    >>> source_of("google.co.uk"), source_of("blog.example")
    (Source(name='Google', channel='search'), Source(name='blog.example', channel='referral'))
    """
    table = _table(own)
    host = host.lower().removeprefix("www.")
    labels = host.split(".")
    parents = (".".join(labels[start:]) for start in range(1, len(labels) - 1))
    any_country = _COUNTRY_ENDING.sub(".*", host.removeprefix("m."))
    for entry in (host, any_country, *parents):
        if entry in table:
            return table[entry]
    return Source(host, "email" if _MAIL.fullmatch(host) else "referral")


def _attributed(signs: dict[str, str | None], own: Pairs) -> Source:
    """What the link's author tagged comes first, then an ad's click id, then the referrer."""
    if signs["tagged"]:
        source = source_of(signs["tagged"], own)
    elif signs["ad"]:
        source = CLICK_IDS[signs["ad"]]
    elif signs["host"]:
        source = source_of(signs["host"], own)
    elif signs["click"]:
        source = CLICK_IDS[signs["click"]]
    else:
        source = Source(None, "direct")
    if signs["ad"]:
        return Source(source.name, "paid")
    for channel, mediums in _MEDIUMS.items():
        if re.fullmatch(mediums, signs["medium"] or ""):
            return Source(source.name or signs["medium"], channel)
    return source


def attributed(visits: pl.DataFrame, own: Pairs = ()) -> pl.DataFrame:
    """`channel`, `source_name` and `campaign`, from each visit's first `target` and the outside
    host that is its `source`.

    >>> visit = {"target": ["/?utm_source=fb&utm_medium=cpc&utm_campaign=Open+day"], "source": None}
    >>> attributed(pl.DataFrame(visit)).row(0)
    ('paid', 'Facebook', 'Open day')
    """
    targets = visits["target"].cast(pl.String)
    asking = targets.str.contains("=", literal=True).arg_true()
    tags = [tag.clear(len(visits)).scatter(asking, tag) for tag in _tags(targets.gather(asking))]
    signs = pl.DataFrame([*tags, visits["source"].cast(pl.String).alias("host")])
    key = ["tagged", "medium", "ad", "click", "host"]
    distinct = signs.select(key).unique()
    found = pl.DataFrame(
        [_attributed(row, own) for row in distinct.iter_rows(named=True)],
        {"source_name": pl.String, "channel": pl.Enum(CHANNELS)},
        orient="row",
    )
    signs = signs.join(distinct.hstack(found), key, "left", nulls_equal=True, maintain_order="left")
    return signs.select("channel", "source_name", "campaign")


def _tags(targets: pl.Series) -> pl.DataFrame:
    def value(names: str) -> pl.Series:
        return decoded(targets.str.extract(rf"{_PARAMETER}(?:{names})=([^&#]+)"))

    def present(names: str) -> pl.Series:
        return targets.str.extract(rf"{_PARAMETER}({names})=").str.to_lowercase()

    return pl.DataFrame(
        {
            "tagged": value(f"{_TAGS}_source"),
            "medium": value(f"{_TAGS}_medium").str.to_lowercase(),
            "campaign": value(f"{_TAGS}_campaign").fill_null(value("gad_campaignid")),
            "ad": present(_ADS),
            "click": present(_OTHER_IDS),
        }
    )


def decoded(values: pl.Series) -> pl.Series:
    """The values of a URL's parameter as they were typed; null where nothing was."""
    distinct = values.unique().drop_nulls()
    texts = [" ".join(unquote_plus(value).split())[:LONGEST_NAME] or None for value in distinct]
    return values.replace_strict(distinct, texts, default=None, return_dtype=pl.String)


def referring_pages(referrers: pl.Series) -> pl.Series:
    """Each referrer without its scheme and query; null where it names no more than a host.

    >>> referring_pages(pl.Series(["http://www.a.example/b?k=1", "http://a.example/"])).to_list()
    ['a.example/b', None]
    """
    urls, places = numbered_texts(referrers)
    hosts = urls.str.extract(r"^https?://(?:[^/?#@]*@)?([^/?#]+)").str.to_lowercase()
    numbers = ("?" + urls.str.extract(_PAGE_NUMBER)).fill_null("")
    rests = urls.str.extract(r"^https?://[^/?#]+([^?#;]*)") + numbers
    pages = hosts.str.strip_prefix("www.") + rests.replace(["", "/"], None)
    return pages.str.head(LONGEST_NAME).gather(places).rename(referrers.name)
