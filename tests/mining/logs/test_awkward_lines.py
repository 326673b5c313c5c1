import json

import pytest

from tests.mining.logs.reading import LINE, only

TIME = "01/Mar/2024:10:00:00 +0000"
PLAIN = {"time": "2024-03-01T10:00:00Z", "client": "192.0.2.1", "target": "/a", "status": 200}
PLAIN |= {"referrer": "https://example.org/", "agent": "Agent/1.0 (x)", "host": None}
WHO, REQUEST, AGENT = "192.0.2.1 - -", "GET /a HTTP/1.1", '"Agent/1.0 (x)"'

REFERRER = '"https://example.org/"'


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        (WHO, "192.0.2.1 - two words", {}),
        (WHO, '192.0.2.1 - ""', {}),
        (WHO, '192.0.2.1 - "two words"', {}),
        (WHO, "10.0.0.1 - [192.0.2.1] - -", {}),
        (WHO, "192.0.2.1 - a [b] c", {}),
        (WHO, "192.0.2.1 - a - b", {}),
        (WHO, r"192.0.2.1 - DOMAIN\\a@example.org", {}),
        (WHO, "192.0.2.1 ident user", {}),
        (WHO, "192.0.2.1:50412 - -", {}),
        (WHO, "::ffff:192.0.2.1 - -", {}),
        (WHO, "[2001:db8::1]:443 - -", {"client": "2001:db8::1"}),
        (WHO, "unix: - -", {"client": "unix:"}),
        (WHO, "192.0.2.1 10.0.0.1 - -", {}),
        (WHO, "- 192.0.2.1 - -", {}),
        (WHO, "10.0.0.1 (192.0.2.1) - -", {}),
        (WHO, "Shop.Example.org:443 192.0.2.1 - two words", {"host": "shop.example.org"}),
        (WHO, "example.org 192.0.2.1, 10.0.0.1 - -", {"host": "example.org"}),
        (WHO, "example.org a.example.net - -", {"host": "example.org", "client": "a.example.net"}),
        (WHO, "10.0.0.4:80 192.0.2.1 - -", {"host": "10.0.0.4"}),
        (WHO, "_ 192.0.2.1 - -", {}),
        (TIME, "01/Mar/2024:15:30:00 +0530", {}),
        (TIME, "01/Mar/2024:06:30:00 -0330", {}),
        (TIME, "1/MAR/2024:10:00:00.999 +0000", {}),
        (TIME, "01/Mär/2024:11:00:00 +01:00", {}),
        (TIME, "01/Mar/2024:10:00:00", {}),
        (TIME, "01/Mar/2024 10:00:00 GMT", {}),
        (TIME, "2024-03-01T11:00:00+01:00", {}),
        (TIME, "2024-03-01 10:00:00,250", {}),
        (TIME, "1709287200.999", {}),
        (TIME, "1709287200999999", {}),
        (REQUEST, "GET /a", {"http": None}),
        (REQUEST, "GET  /a  HTTP/1.1", {}),
        (REQUEST, "GET /a b.pdf HTTP/1.1", {"target": "/a b.pdf"}),
        (REQUEST, 'GET /a">b HTTP/1.0', {"target": '/a">b', "http": 10}),
        (REQUEST, r"GET /a\x00 HTTP/1.1", {"target": "/a%00"}),
        (REQUEST, "VERSION-CONTROL /a HTTP/1.1", {}),
        (REQUEST, "OPTIONS * HTTP/1.0", {"target": "*"}),
        (REQUEST, "GET HTTP://A.example?b HTTP/1.1", {"target": "/?b", "host": "a.example"}),
        (" 512 ", " - ", {"bytes": None}),
        (" 512 ", " 5368709120 ", {"bytes": 5368709120}),
        (" 512 ", " 512 example.org ", {"host": "example.org"}),
        (AGENT, '"Say "hi" now"', {"agent": 'Say "hi" now'}),
        (AGENT, '""Quoted""', {"agent": '"Quoted"'}),
        (AGENT, r'"Ends in \"', {"agent": "Ends in \\"}),
        (AGENT, '"a\u2028b\x0bc\x85d"', {"agent": "a\u2028b\x0bc\x85d"}),
        (f"{REFERRER} {AGENT}", f"{AGENT} {REFERRER}", {}),
        (f"{REFERRER} {AGENT}", f'{AGENT} "-" 0.1', {"referrer": None}),
        (f"{REFERRER} {AGENT}", AGENT, {"referrer": None}),
        (REFERRER, f'"example.org" {REFERRER}', {"host": "example.org"}),
        (REFERRER, f'{REFERRER} "198.51.100.7"', {}),
        (REFERRER, AGENT, {"referrer": "Agent/1.0 (x)"}),
        (AGENT, '"-" "HTTP/1.1"', {"agent": None}),
        (AGENT, AGENT + "  ", {}),
        (" 200 ", "\xa0\x1b[32m200\x1b[0m ", {}),
        (AGENT, AGENT + ' "198.51.100.7"', {}),
        (AGENT, AGENT + ' "-" "example.org" rt=0.1', {"host": "example.org"}),
        (AGENT, AGENT + ' 0.1 "10.0.0.2:8080" TLSv1.3', {}),
    ],
)
def test_awkward_field(read_text, old, new, changes):
    requests, rejected = read_text(f"{LINE}\n{LINE.replace(old, new)}\n{LINE}\n")
    assert rejected == []
    assert only(requests[1], PLAIN | changes) == PLAIN | changes
    assert only(requests[2], PLAIN) == PLAIN


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (LINE.replace("01/Mar", "31/Feb"), "time"),
        (LINE.replace(":10:", ":25:"), "time"),
        (LINE.replace(REQUEST, "-"), "no request"),
        (LINE.replace(REQUEST, "SSH-2.0-OpenSSH_9.2"), "no request"),
        (LINE[:-5], "does not fit"),
        (LINE[:48] + LINE, "does not fit"),
        (LINE + LINE, "does not fit"),
        ('{"time": "2024-03-01T10:00:00Z", "request": "GET / HT', "does not fit"),
        ("2024/03/01 10:00:19 [error] 29#29: open() failed", "message"),
        pytest.param("x" * 3_000_000, "limit", id="long"),
    ],
)
def test_a_bad_line_costs_only_itself(read_text, bad, reason):
    requests, rejected = read_text(f"{LINE}\n\n{bad}\n{LINE}\n")
    assert [request["line"] for request in requests] == [1, 4]
    assert [line["line"] for line in rejected] == [3]
    assert reason in rejected[0]["reason"]


def test_requests_are_found_in_what_begins_as_an_error_log(read_text):
    notice = "2024/03/01 10:00:19 [notice] 1#1: "
    requests, _ = read_text(f"{notice}start worker processes\n" * 50 + f"{LINE}\n")
    assert [request["line"] for request in requests] == [51]
    line = '[Fri Mar 01 10:00:00 2024] [web] [pid 12] 192.0.2.1 "GET /a HTTP/1.1" 200\n'
    requests, _ = read_text(line, format='[%{%a %b %d %H:%M:%S %Y}t] [web] [pid %P] %h "%r" %>s')
    assert [request["target"] for request in requests] == ["/a"]


def test_an_error_of_caddys_is_no_second_request(read_text):
    lines = [
        {**json.loads(CADDY), "logger": f"http.log.{kind}.log0"} for kind in ("error", "access")
    ]
    requests, rejected = read_text("\n".join(map(json.dumps, lines)))
    assert [request["line"] for request in requests] == [2]
    assert "message" in rejected[0]["reason"]


def docker(line, end="\n"):
    return json.dumps({"log": line + end, "stream": "stdout"}, separators=(",", ":"))


CADDY = json.dumps(
    {
        "ts": 1709287200.5,
        "request": {
            "remote_addr": "192.0.2.1:50412",
            "method": "GET",
            "uri": "/a",
            "headers": {"User-Agent": ["Agent/1.0 (x)"], "Referer": ["https://example.org/"]},
        },
        "status": 200,
    }
)
CRI = "2024-03-01T12:00:00.4Z stdout "


@pytest.mark.parametrize("line", [LINE, CADDY], ids=["text", "json"])
@pytest.mark.parametrize(
    "wrap",
    [
        "<190>Mar  1 12:00:00 web1 nginx: {}".format,
        "Mar 01 12:00:00 web1 a-b/c[12]: {}".format,
        '<134>1 2024-03-01T12:00:00Z web1 nginx 12 - [meta a="b\\]"] {}'.format,
        "2024-03-01T12:00:00.123456789Z {}".format,
        "web-1  | {}".format,
        (CRI + "F {}").format,
        lambda line: f"{CRI}P {line[:50]}\n{CRI}P {line[50:60]}\n{CRI}F {line[60:]}",
        docker,
        lambda line: docker(line[:50].rjust(16384), "") + "\n" + docker(line[50:]),
        lambda line: json.dumps({"_PID": "12", "MESSAGE": line}),
        lambda line: "Mar  1 12:00:00 node1 shipper: " + docker(line),
    ],
)
def test_wrapped(read_text, line, wrap):
    requests, rejected = read_text(f"{wrap(line)}\n" * 2)
    assert [only(request, PLAIN) for request in requests] == [PLAIN] * 2
    assert rejected == []


def test_a_file_may_change_its_format(read_text):
    requests, _ = read_text(f"{LINE}\n{CADDY}\n{LINE}\n")
    assert [only(request, PLAIN) for request in requests] == [PLAIN] * 3


@pytest.mark.parametrize(
    "record",
    [
        '{"@timestamp": "2024-03-01T10:00:00Z", "IP": "192.0.2.1", "uri": "\\/a", "status": 200}',
        f'{{"time_local":"{TIME}","remote_addr":"192.0.2.1","request":"{REQUEST}","status":200,'
        r'"upstream":-,"empty":,"note":"\x22\xE9"}',
        f'{{"time":"[{TIME}]","ip":"192.0.2.1","method":"GET","request":"/a","status":200,}}',
        '{"EdgeStartTimestamp":1709287200999999999,"ClientIP":"192.0.2.1",'
        '"ClientRequestURI":"/a","EdgeResponseStatus":200,"Flags":[{"a":"}"}],"Tiered":false}',
    ],
)
def test_json_dialects(read_text, record):
    expected = PLAIN | {"referrer": None, "agent": None}
    assert only(read_text(record)[0][0], expected) == expected


def test_times_without_a_zone_are_in_the_sites_but_w3c_is_utc(read_text):
    local = LINE.replace(" +0000", "")
    assert read_text(local, zone="Europe/Berlin")[0][0]["time"] == "2024-03-01T09:00:00Z"
    w3c = "#Fields: date time c-ip cs-uri\n2024-03-01 10:00:00 192.0.2.1 /a"
    assert read_text(w3c, zone="Europe/Berlin")[0][0]["time"] == "2024-03-01T10:00:00Z"


def test_spaces_in_a_w3c_path_or_user(read_text):
    requests, _ = read_text(
        "#Date: 01-Mar-2024 00:00:00\n"
        "#Fields: time cs-uri-stem cs-uri-query s-port cs-username c-ip sc-status\n"
        "10:00:00 /a - 443 two words 192.0.2.1 200\n"
        "10:00:00 /a b - 443 - 192.0.2.1 200\n"
    )
    assert [(r["time"], r["client"], r["target"]) for r in requests] == [
        (PLAIN["time"], "192.0.2.1", target) for target in ("/a", "/a b")
    ]


def test_the_w3c_header_rules_wherever_it_appears(read_text):
    requests, rejected = read_text(
        "2024-03-01 10:00:00 192.0.2.1 /a -\n"
        "#Fields: date time c-ip cs-uri-stem cs(Referer)\n"
        "2024-03-01 10:00:01 192.0.2.1 /b http://example.org/#Fields:\n"
        "#Date: 2024-03-02 00:00:00\n"
        "#Fields: cs-uri-stem time c-ip\n"
        "/c\t10:00:02\t192.0.2.1\n"
        "#Fields: time c-ip cs-uri-stem date\n"
        "10:00:03 192.0.2.1 /d 2024-03-03\n"
    )
    assert [(r["line"], r["time"], r["target"]) for r in requests] == [
        (1, "2024-03-01T10:00:00Z", "/a"),
        (3, "2024-03-01T10:00:01Z", "/b"),
        (6, "2024-03-02T10:00:02Z", "/c"),
        (8, "2024-03-03T10:00:03Z", "/d"),
    ]
    assert rejected == []


def test_a_dated_message_is_no_iis_line(read_text):
    message = "2024-03-01 09:59:55 INFO loaded the settings of 24 sites in about 59 ms on node"
    requests, rejected = read_text(f"{LINE}\n{message} 2\n{message}\n")
    assert (len(requests), len(rejected)) == (1, 2)
