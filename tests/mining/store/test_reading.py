"""Rotated files are stored once, in packs of whole days, however they are listed."""

from itertools import pairwise

import pytest

from mining.sessions.rules import Rules
from mining.store import packs
from mining.store.privacy import Privacy
from mining.store.reading import read_logs
from mining.store.writing import LogFile, Writer
from mining.work import Work
from tests.visits import ZERO, hit, written

DAY = 86_400
DAYS, LINES_A_DAY = 24, 48


def rotated_at_six(folder, name):
    """The files from the oldest to the newest."""
    six = 6 * 3600 - ZERO % DAY
    seconds = [six + line * DAY // LINES_A_DAY for line in range(LINES_A_DAY)]
    return [
        written(folder, [hit(day * DAY + second, "/") for second in seconds], name(day))
        for day in range(DAYS)
    ]


@pytest.mark.parametrize(
    ("name", "listing"),
    [
        (lambda day: f"access.log.{DAYS - day}", sorted),
        (lambda day: f"access-{day:02}.log", sorted),
        (lambda day: f"access-{day:02}.log", reversed),
        (lambda day: f"{'bca'[day % 3]}{day}.log", list),
    ],
    ids=["as a shell lists numbers", "oldest first", "newest first", "in the user's order"],
)
def test_no_day_is_split_between_packs(tmp_path, monkeypatch, name, listing):
    monkeypatch.setattr(packs, "PACK_LINES", 3 * LINES_A_DAY)
    files = list(listing(rotated_at_six(tmp_path, name)))
    writer = Writer(tmp_path / "store", "UTC", Privacy(Rules()))
    stored, _ = read_logs(files, None, LogFile("import", 0), writer, Work())

    stored.sort(key=lambda pack: pack.first_day)
    assert len(stored) >= DAYS / 4
    assert all(one.last_day < other.first_day for one, other in pairwise(stored))
    times = [time for pack in stored for time in pack.read("rows")["time"]]
    assert times == list(range(times[0], times[0] + DAYS * DAY, DAY // LINES_A_DAY))


def test_one_servers_last_days_hold_up_none_of_the_next_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(packs, "PACK_LINES", 7 * LINES_A_DAY)
    one, other = (rotated_at_six(tmp_path, f"{name}-{{:02}}.log".format) for name in "ab")
    writer = Writer(tmp_path / "store", "UTC", Privacy(Rules()))
    stored, _ = read_logs([*one, *other], None, LogFile("import", 0), writer, Work())
    assert max(pack.facts["rows"] for pack in stored) < 2 * packs.PACK_LINES
