import random
from itertools import pairwise

import polars as pl
import pytest

from mining.logs import text
from mining.sessions.rules import Rules
from mining.store import Dataset, packs, temporary
from mining.store.packing import added, without_batch
from mining.store.privacy import Privacy
from mining.store.reading import read_logs
from mining.store.totals import TOTALS
from mining.store.writing import LogFile, Writer
from mining.work import Work
from tests.visits import browse, hit, listed, written


def imported(root, files, zone="UTC", streams=None):
    """The packs after one import for each file."""
    stored, writer = [], Writer(root, zone, Privacy(Rules()))
    for number, file in enumerate(files):
        like = LogFile(f"import {number}", 0, stream=streams[number] if streams else "")
        stored = added(stored, read_logs([file], None, like, writer, Work())[0], zone, Work())
    return stored


def derived(root, stored, zone="UTC"):
    return Dataset.derive(root, stored, zone, Rules(), Work())


def test_a_double_click_stays_and_a_repeated_file_does_not(tmp_path):
    once = written(tmp_path, [hit(0, "/a")], "once.log")
    twice = written(tmp_path, [hit(0, "/a")] * 2, "twice.log")
    with temporary([once, twice, twice, once]) as data:
        assert list(data.sessions()) == [["/a", "/a"]]
        assert data.counts()["duplicates"] == 4
        assert "duplicate" not in data.requests().collect()["reason"]


def test_two_servers_may_write_the_same_line(tmp_path):
    def server(name):
        lines = [hit(n, f"/{name}{n}" if n % 2 else "/both") for n in range(8)]
        return written(tmp_path, lines, name)

    with temporary([server("one"), server("two"), server("one")]) as data:
        assert (data.counts()["lines"], data.counts()["duplicates"]) == (24, 8)


@pytest.mark.parametrize(
    ("streams", "doubles"), [(["a", "b"], 0), (["a", "a"], 4), (["a", ""], 4), (["", ""], 4)]
)
def test_named_streams_may_log_the_same_health_checks(tmp_path, streams, doubles):
    log = written(tmp_path, [hit(n, "/health") for n in range(4)])
    stored = imported(tmp_path, [log, log], streams=streams)
    assert derived(tmp_path, stored).counts()["duplicates"] == doubles


def test_named_servers_that_share_lines_by_day_and_health_checks_by_night_both_count(tmp_path):
    def server(name):
        day = [hit(n, f"/{name}{n}" if n % 4 else f"/both{n}") for n in range(100)]
        return written(tmp_path, day + [hit(n, "/health") for n in range(100, 900)], name)

    stored = imported(tmp_path, [server("a"), server("b")], streams=["a", "b"])
    assert derived(tmp_path, stored).counts()["duplicates"] == 0


def test_health_checks_of_two_servers_count_also_when_they_come_in_parts(tmp_path):
    checks = [hit(n * 6, f"/health/{n % 10}") for n in range(80)]
    one, two = written(tmp_path, checks[:40], "one"), written(tmp_path, checks[40:], "two")
    stored = imported(tmp_path, [one, one, two, two], streams="abab")
    assert derived(tmp_path, stored).counts()["duplicates"] == 0


def test_a_filtered_copy_adds_nothing(tmp_path):
    lines = [hit(n * 30_000, f"/{n}") for n in range(30)]
    some = written(tmp_path, lines[:4] + lines[5::3], "some.log")
    stored = imported(tmp_path, [some, written(tmp_path, lines)])
    assert derived(tmp_path, stored).counts()["pageviews"] == 30


def test_copies_stay_copies_when_the_first_is_undone(tmp_path):
    stored = imported(tmp_path, [written(tmp_path, browse(0, ["/", "/a"]))] * 3)
    stored = without_batch(stored, "import 0", "UTC", Work())
    assert list(derived(tmp_path, stored).sessions()) == [["/", "/a"]]


def random_log(rng):
    """Of five days, with visits past midnight, robots, errors and double clicks."""
    lines = []
    for _ in range(60):
        pages = rng.choices([f"/{n}" for n in range(15)], k=rng.choice([1, 3, 25]))
        who = {"client": f"198.18.0.{rng.randrange(8)}", "assets": rng.random() < 0.7}
        who["status"] = rng.choice([200] * 9 + [404])
        pause = rng.choice([0, 1, 30, 1800])
        lines += browse(rng.randrange(5 * 86_400), pages, pause=pause, **who)
    return sorted(lines + rng.sample(lines, 60), key=lambda line: line.split()[3])


def summed(total):
    """A total's rows as text, with its numbers added up."""
    total = total.collect()
    if "requests" in total.columns:  # A visit past midnight gives a day's key a second row.
        counts = "requests bytes robot_bytes views visits browsers arrivals searched robots"
        hows = dict.fromkeys([*counts.split(), "waiting_ms"], pl.sum)
        hows |= {"first": pl.min, "one_agent": pl.min, "last": pl.max, "other_agent": pl.max}
        values = [hows[name](name) for name in total.columns if name in hows]
        total = total.group_by(pl.exclude(*hows)).agg(values)
    total = total.with_columns(pl.selectors.categorical().cast(pl.String))
    return sorted(map(repr, total.with_columns(pl.selectors.float().round(1)).iter_rows()))


@pytest.mark.parametrize("seed", range(5))
def test_a_log_cut_anywhere_into_pieces_gives_the_same_visits_and_totals(
    tmp_path, monkeypatch, seed
):
    rng = random.Random(seed)
    lines, zone = random_log(rng), rng.choice(["UTC", "Asia/Kolkata", "America/Denver"])
    whole = derived(tmp_path, imported(tmp_path, [written(tmp_path, lines)], zone), zone)

    # Pieces that overlap by fewer than three lines are not known to be of one stream.
    cuts = [0, *sorted(rng.sample(range(100, len(lines) - 60, 61), 4)), len(lines)]
    pieces = [
        written(tmp_path, lines[max(0, start - rng.choice([0, 3, 90])) : end], f"{start}.log")
        for start, end in pairwise(cuts)
    ]
    pieces.append(rng.choice(pieces))
    rng.shuffle(pieces)
    monkeypatch.setattr(packs, "PACK_LINES", rng.choice([1, 300]))
    monkeypatch.setattr(text.chunks, "__defaults__", (9000, "log"))
    split = derived(tmp_path, imported(tmp_path, pieces, zone), zone)

    assert len(split.packs) > len(whole.packs)
    assert listed(split.sessions()) == listed(whole.sessions())
    assert split.sessions().info.equals(whole.sessions().info)
    assert split.reasons() | {"duplicate": 0} == whole.reasons() | {"duplicate": 0}
    ours, theirs = (data.requests().sort(pl.all()).collect() for data in (split, whole))
    assert ours.equals(theirs)
    for name in TOTALS:
        assert summed(split.totals(name)) == summed(whole.totals(name)), name
