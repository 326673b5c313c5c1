import gzip
import os
import random
import shutil
import time
from datetime import timedelta

import pytest
from django.utils import timezone

from mining.sessions.rules import Rules
from tests.sample_logs import START
from tests.visits import hit, written
from webcares.cli.main import main
from webcares.jobs.schedules import start_due
from webcares.logs import stored
from webcares.logs.following import has_news, import_new_lines
from webcares.logs.importing import import_logs, undo
from webcares.logs.rules import change_rules
from webcares.logs.watching import watch


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def compress(path):
    path.with_name(path.name + ".gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()


def look(site, pattern, format=""):
    import_new_lines(site, [str(pattern)], format)
    return stored.requests(site).collect()["target"].to_list()


def stored_lines(site):
    return stored.dataset(site).counts()["lines"]


def problems(site):
    return {file.name: file.problem for file in site.watched_files.exclude(problem="")}


def test_a_half_written_line_waits_for_its_end(site, logs):
    second = hit(1, "/b")
    live = written(logs, [hit(0, "/a"), second[:-40]])
    assert look(site, live) == ["/a"]
    append(live, second[-40:] + "rubbish\n")
    assert look(site, live) == ["/a", "/b"]
    record = site.imports.get()
    assert (record.lines, record.rejected, record.pageviews, record.names) == (3, 1, 2, [live.name])
    assert stored.dataset(site).rejected().collect()["line"].to_list() == [3]


def test_a_last_line_without_an_end_counts_once_the_file_is_quiet(site, logs):
    live = written(logs, [hit(0, "/a"), hit(1, "/b").rstrip()])
    os.utime(live, (time.time() - 3600,) * 2)
    assert look(site, live) == ["/a", "/b"]
    append(live, "\n" + hit(2, "/c"))
    assert (look(site, live), stored_lines(site)) == (["/a", "/b", "/c"], 3)


@pytest.mark.parametrize(("seed", "pattern"), [(0, "access.log"), (1, "access.log*"), (2, "")])
def test_any_rotation_stores_each_line_once(site, logs, seed, pattern):
    rng, live, expected = random.Random(seed), written(logs, [hit(0, "/0")]), ["/0"]
    look(site, logs / pattern)
    for turn in range(9):
        for _ in range(rng.randrange(1, 4)):
            expected.append(rng.choice([expected[-1], f"/{len(expected)}"]))  # or a double click
            append(live, hit(turn, expected[-1]) if turn else hit(0, expected[-1]))
        if rng.random() < 0.6:
            assert look(site, logs / pattern) == expected
        if rng.random() < 0.5:
            if (logs / "access.log.1").exists():  # as with delaycompress
                compress((logs / "access.log.1").rename(logs / f"access.log.{20 - turn}"))
            rng.choice([shutil.copy, os.rename])(live, logs / "access.log.1")
            live.write_text("")
    assert (look(site, logs / pattern), stored_lines(site)) == (expected, len(expected))
    assert problems(site) == {}


@pytest.mark.parametrize("moved", ["old/access.log.1", "access.1.log", "access-20260302.log"])
def test_the_last_lines_are_found_under_olddir_and_extension(site, logs, moved):
    live = written(logs, [hit(0, "/0")])
    look(site, live)
    append(live, hit(1, "/1"))
    for folder in ("old", "shop"):
        (logs / folder).mkdir()
    compress(live.rename(logs / moved))
    written(logs, [hit(2, "/2")])
    for of_another_site in ("shop/access.log.1", "access.443.log"):
        written(logs, [hit(3, "/other")], of_another_site)
    (logs / "shop/access.log.2.gz").write_bytes(gzip.compress(b"cut off")[:-9])
    assert (look(site, live), problems(site)) == (["/0", "/1", "/2"], {})
    assert not has_news(site, str(live))


def test_retention_does_not_make_a_growing_file_be_stored_again(site, logs, monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: START + timedelta(days=40))
    change_rules(site, Rules(retention_days=30))
    live = written(logs, [hit(0, "/old")])
    for day in (20, 21, 22):
        append(live, hit(day * 86_400, f"/{day}"))
        look(site, live)
    assert (stored_lines(site), site.imports.get().reasons["removed"]) == (3, 1)


def test_a_header_rules_the_lines_that_come_later(site, logs):
    live = written(logs, ["#Fields: date time c-ip cs-uri-stem\n", "2026-03-02 09:00:00 ::2 /a\n"])
    look(site, live)
    append(live, "2026-03-02 09:00:01 ::2 /b\n#Fields: date time cs-uri-stem c-ip\n")
    look(site, live)
    append(live, "2026-03-02 09:00:02 /c ::2\n")
    assert look(site, live) == ["/a", "/b", "/c"]

    table = written(logs, ["when,who,what\n", "2026-03-03T09:00:00Z,::2,/d\n"], "table.csv")
    look(site, table, "columns time=when client=who target=what")
    append(table, "2026-03-03T09:00:01Z,::2,/e\n")
    assert look(site, table, "columns time=when client=who target=what")[3:] == ["/d", "/e"]
    assert stored_lines(site) == 5


@pytest.mark.parametrize(
    ("top", "row", "format"),
    [
        ("t,c,u\n", "2026-03-0{}T09:00:00Z,::2,{}\n", "columns time=t client=c target=u"),
        ("Starting\n", '::2 - - [0{}/Mar/2026:09:00:00 +0000] "GET {} HTTP/1.1" 200 5\n', ""),
    ],
)
def test_a_shorter_log_with_the_same_first_line_is_a_new_one(site, logs, top, row, format):
    live = written(logs, [top, row.format(2, "/a"), row.format(2, "/b")])
    look(site, live, format)
    live.rename(logs / "access.log.1")
    written(logs, [top, row.format(3, "/c")])
    assert look(site, live, format) == ["/a", "/b", "/c"]


def test_a_copy_that_is_still_being_made_is_not_read(site, logs):
    lines = [hit(n, f"/{n}") for n in range(90)]
    written(logs, lines)
    look(site, logs)
    written(logs, lines[:60], "access.log.1")
    assert (len(look(site, logs)), stored_lines(site)) == (90, 90)


def test_a_backup_copy_under_another_name_counts_once(site, logs):
    lines = [hit(n, f"/{n}") for n in range(40)]
    live = written(logs, lines)
    look(site, logs)
    written(logs, lines[:30], "backup.log")
    append(live, hit(40, "/40"))
    assert look(site, logs) == [f"/{n}" for n in range(41)]


def test_two_servers_that_begin_alike_both_count(site, logs):
    checks = [hit(n, "/up") for n in range(4)]
    one, two = written(logs, checks, "one.log"), written(logs, checks, "two.log")
    look(site, logs)
    append(two, hit(8, "/two"))
    append(one, hit(9, "/one"))
    assert look(site, logs) == ["/up"] * 8 + ["/two", "/one"]


def test_a_file_that_was_imported_by_hand_counts_once(site, logs):
    live = written(logs, [hit(n, f"/{n}") for n in range(3)])
    import_logs(site, [live])
    append(live, hit(3, "/3"))
    assert look(site, live) == ["/0", "/1", "/2", "/3"]


def test_undone_lines_stay_away_and_new_ones_come(site, logs):
    live = written(logs, [hit(0, "/a")])
    look(site, live)
    undo(site.imports.get())
    append(live, hit(1, "/b"))
    assert (look(site, live), site.imports.get().lines) == (["/b"], 1)


def test_files_that_cannot_be_read_stop_no_other_and_are_named(site, owner, logs):
    packed = bytearray(gzip.compress("".join(hit(n, f"/x{n}") for n in range(99)).encode()))
    packed[-6] ^= 1
    (logs / "damaged.log.gz").write_bytes(packed)
    written(logs, ["203.0.113.5|2026-03-02T09:00:05Z|/own\n"], "own.txt")
    written(logs, [hit(0, "/a")])
    assert look(site, logs) == ["/a"]
    assert "damaged" in problems(site)["damaged.log.gz"]
    overview = owner.get("/s/example/overview").text
    assert "own.txt</code>: no line is in a known access log format" in overview
    assert "203.0.113.5" not in overview
    assert look(site, logs, "$remote_addr|$time_iso8601|$request_uri") == ["/a", "/own"]
    assert list(problems(site)) == ["damaged.log.gz"]


@pytest.mark.parametrize("line", ["hello", 'it\'s "Ada"', "Ada's", "Ada\\"])
def test_the_advice_on_an_unknown_file_is_whole_without_its_line(site, logs, line):
    written(logs, [f"{line}\n"], "own.txt")
    look(site, logs)
    assert problems(site)["own.txt"] == (
        "no line is in a known access log format. "
        "If it is an access log, give the server's LogFormat or log_format as the format"
    )


def test_an_archive_is_read_whole(site, logs, tmp_path):
    written(tmp_path, [hit(0, "/a")], "inner.log")
    shutil.make_archive(logs / "old", "gztar", tmp_path, "inner.log")
    assert (look(site, logs), site.imports.get().names) == (["/a"], ["old.tar.gz/inner.log"])


def test_a_watched_folder_starts_a_job_only_for_new_lines(site, logs):
    live = written(logs, [hit(0, "/a")])
    watch(site, str(logs))
    start_due()
    start_due()
    first = site.jobs.get().pk
    append(live, hit(1, "/b"))
    start_due()
    assert (site.jobs.get().pk, list(stored.sessions(site))) == (first + 1, [["/a", "/b"]])


def test_the_command_says_what_it_read(transactional_db, logs, capsys):
    written(logs, [hit(0, "/a")])
    written(logs, ["a note\n"], "note.txt")
    main(["follow", "new", str(logs), "--once", "--json"])
    out, err = capsys.readouterr()
    assert (out, "note.txt: no line is" in err) == ('{"lines":1,"rejected":0}\n', True)
    with pytest.raises(SystemExit, match="2"):
        main(["follow", "new", str(logs / "missing.log")])
