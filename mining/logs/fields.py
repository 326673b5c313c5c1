"""The roles that a piece of a line can play: what it looks like, and which columns it fills."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from mining.logs import durations
from mining.logs.addresses import ADDRESS, BARE, IPV4, address_list, without_port

Columns = dict[str, pl.Expr]

WORD = r"(?:[^ ]*(?:, | : ))*[^ ]*"
"""One word, or a list of them as nginx writes for several upstreams."""
TEXT = ".*?"
NO_REQUEST = "a message of the server's, not a request"
INTERNAL = "a request within the CDN, not a visitor's"

_HTTP = {"HTTP/1.0": 10, "HTTP/1.1": 11, "HTTP/2": 20, "HTTP/2.0": 20, "HTTP/3": 30, "HTTP/3.0": 30}
_NAME = r"[0-9A-Za-z_*~][0-9A-Za-z_.*-]*"
_DOMAIN = r"(?:[0-9A-Za-z_-]+\.)+[A-Za-z]{2,}"
_PLAIN_ADDRESS = f"(?:{IPV4}|[0-9a-f]+:[0-9a-f]*:[0-9a-f:]*)"
_HOP = f"(?:{ADDRESS}|{_NAME}(?::[0-9]+)?|unix:[^ ,]*|-)"
_HOPS = f'(?:[^ ,"]*, ?)*{_HOP}'
# Free text, but for what shows that a line which was cut off has run into the next.
_USER = r'(?:"[^"]*"|(?:[^"\\\[]|\\.?|\[[^0-9"])*)'
# What stands before the time in the NCSA formats. The user's name may hold spaces.
_WHO = (
    f"(?:(?P<host>{_NAME}(?::[0-9]+)?|\\[[0-9a-fA-F:]+\\](?::[0-9]+)?|-) )??"
    f'(?:(?P<list>"[^"]*"|{BARE}|(?:[^ ,"]+, ?)+{_HOP}|-) )??'
    f'(?P<hops>{_HOPS}|"[^"]*")'
    rf"(?: (?:\(|- \[)(?P<behind>[^()\[\]]*)[)\]])? - {_USER}"  # brackets: old ingress-nginx
    f"|(?P<peer>{ADDRESS}) (?P<ident>[^ ]+) {_USER}"
    f"|(?:(?P<named_host>{_DOMAIN}(?::[0-9]+)?) )?(?P<named>{_HOP}) (?P<named_ident>[^ ]+) [^ ]+"
)


@dataclass(frozen=True)
class Role:
    pattern: str
    """What the field looks like where no quotes bound it."""
    read: Callable[[pl.Expr], Columns]
    prepare: Callable[[pl.Expr], pl.Expr] | None = None
    """A costly step whose result `read` uses more than once."""
    plain: tuple[str, Callable[[pl.Expr], Columns]] | None = None
    """A regex for the usual values, and a cheaper way to read those."""


def _present(text: pl.Expr) -> pl.Expr:
    return pl.when((text != "-") & (text != "")).then(text)


def _if(text: pl.Expr, pattern: str) -> pl.Expr:
    return pl.when(text.str.contains(pattern)).then(text)


def _host(text: pl.Expr) -> pl.Expr:
    name = text.str.to_lowercase().str.replace(r"^(\[.*\]|[^:]*?)\.?(?::[0-9]*)?$", "${1}")
    return _if(name, "[0-9a-z]")


def _hops(text: pl.Expr) -> Columns:
    """One address, or a list whose last is the nearest."""
    last = text.str.extract(r'([^, "]+)[, "]*$')
    return {
        "peer": without_port(_present(last)),
        "forwarded": address_list(text.str.extract("^(.*),")),
    }


def _who(who: pl.Expr) -> Columns:
    part = who.struct.field
    hops = _hops(pl.coalesce(part("hops"), part("peer"), part("named")))
    # An address in the host's place, with no port, is a forwarded-for list of one.
    first = pl.coalesce(part("host"), part("named_host"))
    is_hop = first.str.contains(f"^{BARE}$")
    earlier = pl.concat_str(
        pl.when(is_hop).then(first),
        part("list"),
        part("behind"),
        hops["forwarded"],
        separator=",",
        ignore_nulls=True,
    )
    ident = _if(pl.coalesce(part("ident"), part("named_ident")), f"^{_DOMAIN}$")
    return {
        "peer": hops["peer"],
        "forwarded": address_list(earlier),
        "host": _host(pl.coalesce(pl.when(~is_hop).then(first), ident)),
    }


def _plain_who(text: pl.Expr) -> Columns:
    words = text.str.splitn(" ", 4).struct
    has_host = words[3].is_not_null()
    return {
        "peer": pl.when(has_host).then(words[1]).otherwise(words[0]),
        "host": _before(":", pl.when(has_host).then(words[0])).str.to_lowercase(),
    }


def _before(sign: str, text: pl.Expr) -> pl.Expr:
    return text.str.splitn(sign, 2).struct[0]


def _request(text: pl.Expr, method: str = "") -> pl.Expr:
    return text.str.extract_groups(
        f"^ *(?:(?P<method>[A-Za-z][A-Za-z_-]{{1,23}}) +){method}(?:"
        r"(?P<target>[^ ].*?) +(?P<protocol>(?i-u:HTTP|RTSP|SPDY)/[0-9.]+)"
        r"|(?P<bare>(?:/|[a-z]+://).*?)) *$"
    )


def _plain_request(text: pl.Expr) -> Columns:
    words = text.str.splitn(" ", 3).struct
    return {"method": words[0], "target": words[1], "http": _http(words[2])}


def _http(protocol: pl.Expr) -> pl.Expr:
    return protocol.replace_strict(_HTTP, default=None, return_dtype=pl.UInt8)


def _forwarded(text: pl.Expr) -> Columns:
    return {"forwarded": address_list(text)}


def _tail(text: pl.Expr) -> Columns:
    """Further fields after the agent, known by their names or their looks."""
    hops = f"(?:(?:{ADDRESS}|unknown), ?)*{BARE}"
    # An address with a port is an upstream server, unless it comes first as in nginx's `main`.
    forwarded = text.str.extract(
        f'(?:^ "?|(?i-u:xff|forwarded[_-]for|real[_-]ip)[=:] ?"?| ")'
        f'({hops}|(?:{ADDRESS}, ?)+{BARE})(?:"| |$)'
    )
    ported = _if(text.str.extract(f'^ "((?:{ADDRESS}, ?)*{ADDRESS})"'), r"^[^:]*:[0-9]{5}|^\[")
    host = text.str.extract(
        f'(?:^(?: "[^"]*")?? |[ _](?:host|server_name|sn)[=:])"?({_DOMAIN})(?::[0-9]+)?(?:"| |$)'
    )
    country = text.str.extract(' [a-z0-9_]*country(?:_code)?[=:] ?"?([A-Za-z]{2})(?:"| |$)')
    return {
        "forwarded": address_list(pl.coalesce(forwarded, ported)),
        "duration_ms": durations.after_agent(text),
        "country": _country(country),
        "host": _host(host),
        "prefetch": text.str.contains('[ "=]prefetch(?:[;" ]|$)'),
    }


def _captures(text: pl.Expr) -> Columns:
    """HAProxy's captured request headers, which bear no names and are known by their looks."""

    def capture(pattern: str) -> pl.Expr:
        return text.str.extract(rf"^\{{(?:[^|}}]*\|)*?({pattern})[|}}]")

    return {
        "referrer": capture("(?:https?|android-app)://[^|}]*"),
        "agent": capture(r"[A-Za-z][^|}/:;=,]*/v?[0-9][^|}]*|Mozilla[^|}]*"),
        "host": _host(capture(f"(?:{_DOMAIN}|localhost)(?::[0-9]+)?")),
        "forwarded": address_list(capture(f"(?:{BARE}, ?)*{BARE}")),
    }


def _logger(text: pl.Expr) -> Columns:
    """Caddy's errors and debug messages repeat a request that its access log has as well."""
    is_message = text.str.contains(r"^http\.(?:log\.error|handlers)")
    return {"reason": pl.when(is_message).then(pl.lit(NO_REQUEST))}


def _internal(is_internal: Callable[[pl.Expr], pl.Expr]) -> Role:
    """A sign that the line repeats a request on its way from one server of a CDN to the next."""
    return Role(WORD, lambda text: {"reason": pl.when(is_internal(text)).then(pl.lit(INTERNAL))})


def _country(text: pl.Expr) -> pl.Expr:
    code = _if(text, "^[A-Za-z]{2}$").str.to_uppercase()
    return pl.when(~code.is_in(["XX", "ZZ", "EU", "AP"])).then(code)  # unknown, or a continent


def _duration(unit: str, number: str = durations.NUMBER) -> Role:
    """A number counts in `unit`. Any other text has to name its own."""
    return Role(
        WORD,
        lambda text: {"duration_ms": durations.with_unit(text)},
        plain=(f"^(?:{number})$", lambda text: {"duration_ms": durations.counted_in(unit, text)}),
    )


def _text(column: str) -> Role:
    return Role(TEXT, lambda text: {column: _present(text)})


def _number(column: str, dtype: type[pl.DataType], pattern: str) -> Role:
    """Programs that keep every number as a float write 200 as 200.0."""
    return Role(
        pattern, lambda text: {column: text.str.strip_suffix(".0").cast(dtype, strict=False)}
    )


# Numbers, timings and the fields of Traefik need no search, and an address is nginx's `main`.
_PLAIN_TAIL = (
    f'^(?: "(?:{IPV4}, ?)*{IPV4}")?(?: (?:[a-z_]+=)?"?(?:-|[0-9]+(?:\\.[0-9]+)?(?:ms)?)"?)*'
    f"(?: host={_DOMAIN})?$"
    '|^ [0-9]+ (?:[^"=]*|"[^"]*" "[^"]*" [0-9]+ms)$',
    lambda text: {
        "forwarded": _if(text.str.splitn('"', 3).struct[1], f"^{IPV4}").str.replace_all(" ", ""),
        "duration_ms": durations.after_agent(text),
        "host": text.str.splitn(" host=", 2).struct[1].str.to_lowercase(),
    },
)
_REQUEST = Role(
    "[^ ]+ [^ ]+ [A-Z]+/[0-9.]+|.*?",
    lambda request: {
        "method": request.struct["method"],
        "target": pl.coalesce(request.struct["target"], request.struct["bare"]),
        "http": _http(request.struct["protocol"]),
    },
    _request,
    ("^[A-Z]{2,24} [^ ]+ HTTP/[0-9.]+$", _plain_request),
)
_FORWARDED = Role(WORD, _forwarded, plain=(f"^{_PLAIN_ADDRESS}$", lambda text: {"forwarded": text}))

# Where several fields of a line fill one column, the first role in this table wins.
ROLES = {
    "who": Role(
        re.sub(r"\(\?P<\w+>", "(?:", _WHO),
        _who,
        lambda text: text.str.extract_groups(f"^(?:{_WHO})$"),
        (f"^(?:(?:{_DOMAIN}(?::[0-9]+)? )?{_PLAIN_ADDRESS}|{_NAME}) - [^ ]*$", _plain_who),
    ),
    "forwarded": _FORWARDED,
    "real_ip": _FORWARDED,
    "peer": Role(
        f'{_HOPS}|"[^"]*"', _hops, plain=(f"^{_PLAIN_ADDRESS}$", lambda text: {"peer": text})
    ),
    "peer_and_port": Role(
        "[^ ]+:[0-9]+",
        lambda text: {"peer": without_port(text.str.replace(":[0-9]+$", ""))},
        plain=(f"^{IPV4}:[0-9]+$", lambda text: {"peer": _before(":", text)}),
    ),
    "host": Role("[^ /]*", lambda text: {"host": _host(text)}),
    "server": Role("[^ /]*", lambda text: {"host": _host(text)}),
    "maybe_host": Role(
        '[^ "]+', lambda text: {"host": _host(_if(text, f"^{_DOMAIN}(?::[0-9]+)?$"))}
    ),
    "request": _REQUEST,
    "request_or_url": replace(_REQUEST, prepare=lambda text: _request(text, method="?")),
    "method": Role("[^ ]*", lambda text: {"method": _if(text, "^[A-Za-z][A-Za-z_-]*$")}),
    "http": Role("[^ ]*", lambda text: {"http": _http(text)}),
    "request_uri": Role("[^ ]*", lambda text: {"target": _present(text)}),
    "target": Role("[^ ]*", lambda text: {"target": _present(text)}),
    "path": Role("[^ ]*", lambda text: {"path": _present(text)}),
    "query": Role("[^ ]*", lambda text: {"query": "?" + _present(text.str.strip_prefix("?"))}),
    "status": _number("status", pl.UInt16, "[0-9]{3}|-1?|0"),
    "first_status": _number("status", pl.UInt16, "[0-9]{3}|-1?|0"),
    "bytes": _number("bytes", pl.Int64, r"\+?[0-9]+|-"),
    "all_bytes": _number("bytes", pl.Int64, r"\+?[0-9]+|-"),
    "referrer": _text("referrer"),
    "agent": _text("agent"),
    "purpose": Role(
        WORD, lambda text: {"prefetch": _if(text, "(?i-u)prefetch|prerender|preview") != ""}
    ),
    "country": Role(WORD, lambda text: {"country": _country(text)}),
    "took_ns": _duration("ns"),
    "took_us": _duration("us"),
    "took_ms": _duration("ms"),
    "took_fraction": _duration("s", durations.FRACTION),
    "took_s": _duration("s"),
    "took": Role(WORD, lambda text: {"duration_ms": durations.with_unit(text)}),
    "timers": Role(  # HAProxy's, whose last is the whole
        "[-+0-9/]+",
        lambda text: {"duration_ms": durations.counted_in("ms", text.str.extract("[^/+]*$", 0))},
    ),
    "logger": Role(WORD, _logger),
    "is_edge": _internal(lambda text: text == "false"),
    "is_subrequest": _internal(lambda text: text == "true"),
    "parent_request": _internal(lambda text: text.str.contains("[1-9a-f]")),
    "requester": _internal(lambda text: ~text.is_in(["eyeball", "orangeToOrange", "unknown"])),
    "captures": Role(r"\{.*\}", _captures),
    "tail": Role(r'(?:[ \t](?:[^"]|"(?:[^"\\]|\\.)*")*)?', _tail, plain=_PLAIN_TAIL),
    "unquoted_tail": Role('(?:[ \t][^"]*)?', _tail, plain=_PLAIN_TAIL),
    "traefik_tail": Role("(?:[ \t].*)?", lambda text: {"duration_ms": durations.after_agent(text)}),
}


def read(role: Role, values: pl.Series) -> pl.DataFrame:
    """The columns that these values fill, row for row."""
    table, value = values.to_frame("value"), pl.col("value")

    def fully(table: pl.DataFrame) -> pl.DataFrame:
        prepared = table.select(role.prepare(value)) if role.prepare else table
        return prepared.select(**role.read(value))

    if not role.plain:
        return fully(table)
    pattern, quickly = role.plain
    columns = table.lazy().select(**quickly(value)).collect()  # lazily, shared parts run once
    others = (~values.str.contains(pattern)).arg_true()
    if others.is_empty():
        return columns
    return pl.DataFrame(
        [
            columns.get_column(one.name, default=one.clear(len(values))).scatter(others, one)
            for one in fully(table[others])
        ]
    )


def split_url(targets: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """Cut absolute URLs down to path and query. Also gives their hosts, if there are any."""
    if targets.str.starts_with("/").all():
        return targets, None
    origins = targets.str.extract("^[A-Za-z][A-Za-z0-9+.-]*://[^/?#]*", 0)
    if (distinct := origins.drop_nulls().unique()).is_empty():
        return targets, None
    hosts = pl.select(_host(pl.lit(distinct).str.replace("^.*[/@]", ""))).to_series()
    paths = "/" + targets.str.strip_prefix(origins).str.strip_prefix("/")
    return paths.fill_null(targets), origins.replace_strict(distinct, hosts, default=None)
