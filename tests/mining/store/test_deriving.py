"""No result depends on how the days are packed, or in which order the packs are derived."""

import random

import polars as pl
import pytest

from mining.sessions.rules import Rules
from mining.store import Dataset, packs
from mining.work import Work
from tests.mining.store.test_duplicates import derived, imported, random_log
from tests.visits import ZERO, browse, hit, listed, written

DAY = 86_400
MIDNIGHT = DAY - ZERO % DAY


def by_day(folder, monkeypatch, lines):
    monkeypatch.setattr(packs, "PACK_LINES", 1)
    return imported(folder, [written(folder, lines)])


def assert_same(one, other):
    assert listed(one.sessions()) == listed(other.sessions())
    ours, theirs = (data.requests().sort(pl.all()).collect() for data in (one, other))
    assert ours.equals(theirs)


def test_packs_may_be_derived_in_any_order(tmp_path, monkeypatch):
    def backwards(function, pieces, work):
        for number in reversed(range(len(pieces))):
            yield number, function(pieces[number], work)

    lines = random_log(random.Random(7))
    whole = derived(tmp_path, imported(tmp_path, [written(tmp_path, lines)]))
    stored = by_day(tmp_path, monkeypatch, lines)
    assert len(stored) > 4
    assert_same(Dataset.derive(tmp_path, stored, "UTC", Rules(), Work(spreader=backwards)), whole)


def fetched_ahead(second, page, referrer, **who):
    return hit(second, page, referrer, **who).replace("\n", ' "prefetch"\n')


def midnight_log(rng, pauses):
    """Browsers that fetch pages ahead, and may then show them."""
    lines, pages = [], ["/a", "/b", "/c"]
    for number in range(400):
        who = {"client": f"198.18.{number // 200}.{number % 200 + 1}"}
        second = MIDNIGHT - rng.randrange(3 * max(pauses))
        for _ in range(rng.randrange(2, 9)):
            second += rng.choice(pauses)
            page, referrer = rng.choice(pages), rng.choice([*pages, None])
            ways = [
                fetched_ahead(second, page, referrer, **who),
                hit(second, page, referrer, **who),
            ]
            lines.append(rng.choice([*ways, hit(second, "/site.css", page, **who)]))
    return sorted(lines, key=lambda line: line.split()[3])


@pytest.mark.parametrize(
    ("rules", "pauses"),
    [(Rules(), [0, 5, 60, 600, 1500]), (Rules(longest_hours=0.1), [0, 5, 60, 120])],
)
def test_a_page_may_be_fetched_ahead_before_midnight_and_shown_after(
    tmp_path, monkeypatch, rules, pauses
):
    lines = midnight_log(random.Random(1), pauses)
    packings = imported(tmp_path, [written(tmp_path, lines)]), by_day(tmp_path, monkeypatch, lines)
    whole, split = (Dataset.derive(tmp_path, one, "UTC", rules, Work()) for one in packings)
    assert (len(whole.packs), len(split.packs)) == (1, 2)
    assert 0 < whole.reasons()["prefetch"] < sum("prefetch" in line for line in lines)
    assert_same(split, whole)


@pytest.mark.parametrize(
    ("rules", "renewed"),
    [
        (Rules(), [False, True]),
        (Rules(aliases={"/fees": "/TEAM"}), [True, True]),
        (Rules(ignored_pages=["team"]), [True, True]),
    ],
)
def test_adopting_a_spelling_renews_only_the_days_that_it_touches(
    tmp_path, monkeypatch, rules, renewed
):
    untouched, touched = browse(0, ["/team/", "/fees"]), browse(40 * DAY, ["/fees", "/Team"])
    telling = browse(80 * DAY, ["/team/", "/team/", "/Team"])
    stored = by_day(tmp_path, monkeypatch, untouched + touched + telling)
    before, after = (
        Dataset.derive(tmp_path, some, "UTC", rules, Work()) for some in (stored[:2], stored)
    )
    assert (before.rules.found_spellings, after.rules.found_spellings) == ((), ("page /team/",))
    pairs = zip(before.derived, after.derived, strict=False)
    assert [old.visits != new.visits for old, new in pairs] == renewed
    afresh = imported(tmp_path / "afresh", [tmp_path / "access.log"])
    assert_same(after, Dataset.derive(tmp_path / "afresh", afresh, "UTC", rules, Work()))
    assert Dataset.from_manifest(tmp_path, after.manifest) == after
