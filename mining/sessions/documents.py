"""What a URL asks for, as far as its spelling tells."""

from enum import IntEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mining.sessions.coded import numbered_texts


class Kind(IntEnum):
    DOCUMENT = 0
    EMBEDDED = 1  # what a browser loads to show a page
    MEDIA = 2
    FILE = 3  # downloads, data, feeds and calls by scripts
    ROBOTS_TXT = 4


# Any other ending is a document's: /people/j.smith and /release/2.1 are pages.
_ENDINGS = {
    Kind.EMBEDDED: """css js mjs less png jpg jpeg jpe jfif gif webp avif svg svgz ico cur bmp tif
        tiff xbm heic jxl woff woff2 ttf otf eot swf wasm axd htc""",
    Kind.MEDIA: """mp4 m4v m4a m4s mp3 ogg oga ogv opus webm mov avi wmv wma flv f4v mkv mpg mpeg
        wav aac flac au aiff mid 3gp rm ram ra rmvb rp rt smi smil asf asx m3u m3u8 mpd ts vtt
        srt cmfv cmfa cmft""",
    Kind.FILE: """json jsonld xml xsl rss atom rdf map webmanifest manifest appcache ics csv tsv zip
        gz tgz bz2 xz zst tar rar 7z z jar war class exe msi dmg pkg deb rpm apk iso img bin dll
        whl gem egg sig asc sha256 md5 torrent dat sql bak env ini yml yaml toml conf log pem
        ashx asmx svc pbf mvt glb""",
}
_KINDS = {ending: kind.value for kind, endings in _ENDINGS.items() for ending in endings.split()}

_GENERATED_ASSETS = (
    r"/_next/(?:image|static)|/(?:load|styles|javascript|image|css)\.php(?:/|$)"
    r"|/(?:js|css|assets|static|fonts|img)/(?:.*/)?[0-9a-f]{16,}$"
)
_MACHINE_PATHS = "|".join(
    [
        r"^/(?:\.|wp-json/|cdn-cgi/|_next/|socket\.io/|api/v\d|graphql$|@vite/)",
        r"^/(?:healthz?|readyz|livez|server-status|nginx_status)/?$",
        r"^/(?:ads|app-ads|humans|security|llms)\.txt$",
        r"/(?:piwik|matomo|admin-ajax|xmlrpc|wp-cron|cron)\.php$",
        r"^/(?:assets|static)/[^.]*[^./]$",
        r"/(?:feed|rss|atom)/?$",
        r"/(?:ajax|autocomplete)(?:/|$)|/mod_pagespeed_beacon",
    ]
)
_MACHINE_QUERIES = "(?i)[?&](?:amp;)?(?:{})".format(
    "|".join(
        [
            r"(?:feed|flav|format|output|type|action|do)=(?:comments-)?(?:rss|atom|rdf)\d*(?:&|$)",
            r"(?:format|_format|output)=(?:feed|json|xml|raw|ical)(?:&|$)",
            r"(?:wc-ajax|rest_route|relatedposts|ical|wordfence_\w+|_wrapper_format|jsonp)=",
            r"(?:is_?)?ajax=(?:1|true)(?:&|$)|callback=jquery",
            r"(?:_rsc|doing_wp_cron)(?:[=&]|$)",
        ]
    )
)


def kinds_of(targets: pl.Series) -> NDArray[np.uint8]:
    """The `Kind` of each target."""
    # Most targets differ only in their queries, which may be long.
    paths, places = numbered_texts(targets.str.splitn("?", 2).struct[0])
    path = pl.first()
    kind = pl.coalesce(
        pl.when(path == "/robots.txt").then(Kind.ROBOTS_TXT.value),
        path.str.extract(r"\.([a-z0-9]{1,11})$").replace_strict(_KINDS, default=None),
        pl.when(path.str.contains(_GENERATED_ASSETS)).then(Kind.EMBEDDED.value),
        pl.when(path.str.contains(_MACHINE_PATHS)).then(Kind.FILE.value),
        Kind.DOCUMENT.value,
    )
    paths = paths.str.replace("[#;].*", "").str.to_lowercase()
    kinds = paths.to_frame().select(kind.cast(pl.UInt8)).to_series().to_numpy().take(places)
    documents = np.flatnonzero(kinds == Kind.DOCUMENT.value)
    calls = targets.gather(documents).str.contains(_MACHINE_QUERIES).fill_null(False)
    kinds[documents[calls.to_numpy()]] = Kind.FILE
    return kinds


def icons(targets: pl.Series) -> NDArray[np.bool_]:
    """Whether each is an icon, which browsers ask for even where a page has no assets."""
    return targets.str.contains("favicon|apple-touch-icon").fill_null(False).to_numpy()


def feeds(targets: pl.Series) -> NDArray[np.bool_]:
    """Whether each names a feed, if it is a `Kind.FILE`."""
    return targets.str.contains(r"(?i-u)\b(?:feed|rss|atom)\d*\b").fill_null(False).to_numpy()


def is_document(page: str) -> bool:
    """Whether asking for this page or target can be a pageview.

    >>> is_document("/fees.pdf"), is_document("/style.css?v=2")
    (True, False)
    """
    return bool(kinds_of(pl.Series([page]))[0] == Kind.DOCUMENT)
