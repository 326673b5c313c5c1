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


def midnight_log(rng):
    """Browsers that fetch pages ahead, and may then show them."""
    lines = []
    for number in range(1, 60):
        who = {"client": f"198.18.0.{number}"}
        second, page = MIDNIGHT - rng.randrange(120), rng.choice(["/", None])
        lines += browse(second, ["/"], **who) if page else []
        for step in range(rng.randrange(1, 5)):
            second, following = second + rng.choice([0, 20, 50]), f"/{step}"
            lines.append(fetched_ahead(second, following, page, **who))
            if rng.random() < 0.7:
                second, page = second + rng.choice([1, 20, 50]), following
                lines += [hit(second, "/site.css", page, **who)] * (rng.random() < 0.7)
    return sorted(lines, key=lambda line: line.split()[3])


@pytest.mark.parametrize("seed", range(3))
def test_a_page_may_be_fetched_ahead_before_midnight_and_shown_after(tmp_path, monkeypatch, seed):
    lines = midnight_log(random.Random(seed))
    whole = derived(tmp_path, imported(tmp_path, [written(tmp_path, lines)]))
    split = derived(tmp_path, by_day(tmp_path, monkeypatch, lines))
    assert (len(whole.packs), len(split.packs)) == (1, 2)
    assert whole.reasons()["prefetch"] > 10
    assert {"/0", "/1"} < set(whole.sessions().pages)
    assert_same(split, whole)


@pytest.mark.parametrize(
    ("rules", "renewed"),
    [(Rules(), [False, True]), (Rules(aliases={"/fees": "/TEAM"}), [True, True])],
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
    assert set(after.sessions().pages) - {"/fees"} == {"/team/"}
    assert Dataset.from_manifest(tmp_path, after.manifest) == after
