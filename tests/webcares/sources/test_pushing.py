import gzip
import json
import subprocess
import time

import pytest
from django.template.loader import render_to_string

from tests.sample_logs import BROWSER, WORKED, log_of
from tests.shared_data import program
from tests.visits import ZERO, hit, written
from webcares.backups import rows
from webcares.jobs.schedules import start_due
from webcares.logs import stored, waiting
from webcares.logs.following import import_new_lines
from webcares.logs.importing import import_logs
from webcares.logs.models import WaitingBatch
from webcares.logs.privacy import erase_visitor
from webcares.portal.views.site import save_site
from webcares.sources import pushing

LINES = log_of(WORKED).splitlines()


@pytest.fixture
def send(site, client):
    token = pushing.new_token(site)

    def post(body, path="/push/example", **headers):
        headers = {"Authorization": f"Bearer {token}", **headers}
        return client.post(path, body, content_type="application/json", headers=headers)

    return post


def waiting_text(site):
    tables = (table for one in site.waiting_batches.all() for table in waiting.tables_of(one))
    return str([table.rows() for table in tables])


def test_batches_of_any_shape_make_one_import_and_count_once(site, send):
    again = "\n".join(LINES[:8])
    for body in (
        gzip.compress(b'{"content":"tests"}'),
        b"[]",
        again,
        json.dumps([{"message": line} for line in LINES[8:16]]),
        gzip.compress("\n".join(json.dumps({"log": line}) for line in LINES[16:]).encode()),
    ):
        assert send(body).status_code == 200
    start_due()
    assert send(again + "\nrubbish").json() == {"lines": 9, "rejected": 1}
    start_due()
    record = site.imports.get()
    assert (record.pageviews, record.duplicates, record.rejected) == (len(LINES), 8, 1)
    assert not site.waiting_batches.exists()


def test_a_shipper_may_begin_with_lines_that_were_followed(site, send, tmp_path):
    lines = [hit(n, f"/{n}") for n in range(60)]
    import_new_lines(site, [str(written(tmp_path, lines[:50]))])
    for batch in (lines[:48], lines[48:]):
        send("".join(batch))
        start_due()
    assert stored.requests(site).collect()["target"].to_list() == [f"/{n}" for n in range(60)]


def push_in_batches(send, lines, size):
    for start in range(0, len(lines), size):
        assert send("".join(lines[start : start + size])).status_code == 200
    start_due()


def take(site, way, log):
    if way == "followed":
        import_new_lines(site, [str(log)])
    else:
        import_logs(site, [log], stream=way.removeprefix("imported"))


def line_count(site):
    return len(stored.requests(site).collect())


@pytest.mark.parametrize("way", ["followed", "imported", "imported as www"])
@pytest.mark.parametrize(("size", "pushed_first"), [(1, True), (5, False)])
def test_small_pushes_of_a_stored_log_count_once(site, send, tmp_path, way, size, pushed_first):
    lines = [hit(n, f"/{n % 4}", client=f"198.18.0.{n // 4}") for n in range(30)]
    if pushed_first:
        push_in_batches(send, lines, size)
    take(site, way, written(tmp_path, lines))
    if not pushed_first:
        push_in_batches(send, lines, size)
    assert line_count(site) == 30


def test_a_push_that_is_known_for_a_copy_is_so_from_the_next_days_first_line(site, send, tmp_path):
    lines = [hit(n, f"/{n}") for n in range(30)] + [hit(days * 86_400, "/") for days in (1, 40)]
    for start, end in [(0, 30), (30, 31), (31, 32)]:
        take(site, "followed", written(tmp_path, lines[:end]))
        push_in_batches(send, lines[start:end], 5)
        assert line_count(site) == end


@pytest.mark.parametrize("way", ["followed", "imported"])
def test_small_pushes_of_another_server_all_count(site, send, tmp_path, way):
    def server(name):
        return [hit(n, f"/{name}{n}" if n % 3 else f"/both{n}") for n in range(66)]

    take(site, way, written(tmp_path, server("one")))
    push_in_batches(send, server("two"), 1)
    assert line_count(site) == 132


def test_a_waiting_batch_follows_a_corrected_zone(site, send):
    send(hit(0, "/local").replace(" +0000]", "]") + hit(60, "/zoned"))
    save_site(site, {"timezone": "Europe/Berlin"})
    start_due()
    site.refresh_from_db()
    assert (stored.requests(site).collect()["time"] - ZERO).to_list() == [-3600, 60]
    assert site.imports.get().first.timestamp() == ZERO - 3600


def test_batches_of_logpush_and_vercel_wait_in_a_backup(site, send, tmp_path):
    cloudflare = {"EdgeStartTimestamp": "2026-03-02T09:00:00Z", "ClientIP": "192.0.2.1"}
    cloudflare |= {"ClientRequestURI": "/a", "ClientRequestMethod": "GET"}
    cloudflare |= {"EdgeResponseStatus": 200}
    proxy = {"timestamp": 1772442000000, "method": "GET", "host": "example.org", "path": "/b"}
    proxy |= {"userAgent": [BROWSER], "statusCode": 200, "clientIp": "192.0.2.2"}
    build = {"id": "1", "deploymentId": "dpl_1", "projectId": "p", "timestamp": 1772442000000}
    build |= {"source": "build", "host": "example.org", "level": "info", "message": "Built"}
    request = build | {"id": "2", "source": "static", "requestId": "r", "proxy": proxy}
    bodies = [gzip.compress(json.dumps(cloudflare).encode()), [request], [build]]
    assert [send(body).json()["rejected"] for body in bodies] == [0, 0, 1]
    rows.dump(tmp_path / "rows")
    site.waiting_batches.all().delete()
    rows._load(tmp_path / "rows/logs_waitingbatch.jsonl", WaitingBatch)
    start_due()
    assert (site.imports.get().lines, site.imports.get().rejected) == (3, 1)


def test_what_is_refused(site, send, owner, monkeypatch):
    assert send(LINES[0], Authorization="Bearer other").status_code == 401
    assert send(LINES[0], "/push/other").status_code == 401
    assert send("{}", "/api/sites/example/actions/stop-watching").status_code == 401
    assert send("192.0.2.7 is no request").status_code == 400
    page = owner.get("/s/example/overview").text
    assert "A batch was refused" in page and "192.0.2.7" not in page
    monkeypatch.setattr(pushing, "MOST_WAITING_BATCHES", 2)
    assert [send(line).status_code for line in LINES[:3]] == [200, 200, 429]
    start_due()
    assert send(LINES[2]).status_code == 200


def test_waiting_batches_obey_erasure_hashing_and_retention(site, send):
    send("\n".join(LINES))
    assert "198.18.0.2" in waiting_text(site)
    erase_visitor(site, "198.18.0.2")
    assert "198.18.0.2" not in waiting_text(site)
    start_due()
    assert site.imports.get().pageviews == len(LINES) - len(WORKED[1])
    for rules, gone in [({"hash_addresses": True}, "198.18."), ({"retention_days": 1}, "Firefox")]:
        site.rules = rules
        site.save(update_fields=["rules"])
        assert send("\n".join(LINES)).status_code == 200
        assert gone not in waiting_text(site)
        start_due()


def test_syslog_ng_is_killed_midway(site, live_server, tmp_path):
    lines = log_of(WORKED * 10).splitlines(keepends=True)
    shown = {"endpoint": f"{live_server.url}/push/example", "token": pushing.new_token(site)}
    settings = render_to_string("sources/syslog-ng.conf", shown)
    settings = settings.replace("/var/log/nginx", str(tmp_path)).replace("lines(1000)", "lines(40)")
    (tmp_path / "conf").write_text(f"@version: 3.38\n{settings}")
    command = [program("syslog-ng"), "-F", "--no-caps", "-f", "conf", "-R", tmp_path / "state"]
    command += ["-p", tmp_path / "pid", "-c", tmp_path / "control"]
    command[command.index("conf")] = tmp_path / "conf"

    def ship(until):
        deadline = time.time() + 60
        with subprocess.Popen(command) as shipper:
            while not until() and time.time() < deadline:
                time.sleep(0.02)
            shipper.kill()

    def has_all():
        start_due()
        return sum(one.lines - one.duplicates for one in site.imports.all()) >= len(lines)

    (tmp_path / "access.log").write_text("".join(lines[:150]))
    ship(site.waiting_batches.exists)
    with (tmp_path / "access.log").open("a") as log:
        log.writelines(lines[150:])
    ship(has_all)
    record = site.imports.get()
    assert record.lines - record.duplicates == len(lines)
