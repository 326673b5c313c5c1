import random
from collections import Counter, defaultdict
from itertools import combinations
from math import sqrt

import polars as pl
import pytest

from mining import InputError, Sessions
from mining.patterns import MEASURES, measures
from mining.relations import ALL_MEASURES, page_pairs
from mining.relations import pairs as module

WORKED = Sessions.from_lists(["abdac", "eaebcac", "babfaec", "afbacfc"])


def weights(pairs, measure):
    return {(row[0], row[1]): row[2] for row in pairs.to_polars(measure).iter_rows()}


def by_definition(sessions, kept):
    closeness, halves, adjacent = defaultdict(float), defaultdict(float), Counter()
    holders = Counter(page for session in sessions for page in set(session))
    for session in sessions:
        best, direct = defaultdict(float), set()
        for (i, h), (j, t) in combinations(enumerate(session, 1), 2):
            if h != t and kept(holders[h]) and kept(holders[t]):
                best[h, t] = max(best[h, t], sqrt(i * j) / (j - i + 1))
                direct |= {(h, t)} if j == i + 1 else set()
        adjacent.update(direct)
        for pair, value in best.items():
            closeness[pair] += value
            halves[pair] += len(session) / 2
    return {
        "hr": {pair: value / len(sessions) for pair, value in closeness.items()},
        "hr-length": {pair: value / halves[pair] for pair, value in closeness.items()},
        "sup": {pair: n / len(sessions) for pair, n in adjacent.items()},
        "is": {(h, t): n / sqrt(holders[h] * holders[t]) for (h, t), n in adjacent.items()},
        "cs": {(h, t): n / holders[h] for (h, t), n in adjacent.items()},
    }


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("hr", [0.863003, 1.399712, 2.421133, 1.140812]),
        ("hr-length", [0.265539, 0.430681, 0.744964, 0.651892]),
        ("sup", [0.5, 0.5, 0.75, 0.25]),
        ("is", [0.5, 0.5, 0.75, 0.353553]),
        ("cs", [0.5, 0.5, 0.75, 0.5]),
    ],
)
def test_worked_values(measure, expected):
    found = weights(page_pairs(WORKED), measure)
    assert [round(found[tuple(pair)], 6) for pair in ("ab", "ba", "ac", "fc")] == expected


@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_the_definitions(seed, monkeypatch):
    monkeypatch.setattr(module, "BLOCK", 40)
    chance = random.Random(seed)
    sessions = [
        chance.choices(range(14), range(1, 15), k=chance.randrange(0, 14)) for _ in range(20)
    ]
    share, least = (0.25, 5) if seed % 2 else (0, 0)
    pairs = page_pairs(Sessions.from_lists(sessions), min_share=share)
    for measure, expected in by_definition(sessions, lambda n: n >= least).items():
        assert weights(pairs, measure) == pytest.approx(expected)


def test_the_21_measures_of_rules_weigh_pairs_too():
    pairs = page_pairs(Sessions.from_lists(["ab", "axb", "ba", "a", "b", "x", "x", "ax"]))
    expected = measures([2], [5], [4], 8).row(0, named=True)
    assert {key: weights(pairs, key)["a", "b"] for key in MEASURES} == pytest.approx(expected)
    assert len(ALL_MEASURES) == 26


def test_an_undefined_weight_is_null():
    assert weights(page_pairs(Sessions.from_lists(["ab"])), "conviction") == {("a", "b"): None}


def test_a_session_of_a_thousand_clicks_is_exact():
    assert len(page_pairs(Sessions.from_lists([range(1000)]))) == 1000 * 999 // 2


def test_an_enormous_session_costs_linear_time_and_spares_the_others():
    size = 60_000
    pairs = page_pairs(Sessions.from_lists([range(size), [0, *range(500, 600), 50]]))
    assert 10 * size - 100 < len(pairs) < 10 * size + 102**2
    assert pairs.counts.filter(trigger=0, target=50)["sessions"].to_list() == [1]


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(module, "MOST_PAIRS", 10)
    with pytest.raises(InputError, match="over 10 pairs"):
        page_pairs(WORKED)


def test_outside_sources_stay_out_and_sessions_count_as_for_patterns():
    requests = {
        "time": [0, 10, 20, 30],
        "client": ["a", "a", "b", "c"],
        "page": ["/x", "/y", "/x", "/x"],
        "referrer": [
            "https://search.example/",
            "https://example.org/x",
            "https://b.example/",
            None,
        ],
        "host": ["example.org"] * 4,
    }
    sessions = Sessions.from_frame(pl.DataFrame(requests))
    pairs = page_pairs(sessions)
    assert pairs.total == len(sessions.for_mining()) == 2
    assert weights(pairs, "hr") == pytest.approx({("/x", "/y"): sqrt(2) / 2 / 2})


@pytest.mark.parametrize("sessions", [[], [[]], ["a", "aaa"]])
def test_sessions_without_pairs(sessions):
    assert page_pairs(Sessions.from_lists(sessions), min_share=0.001).to_polars().is_empty()


def test_an_unknown_measure_is_named():
    with pytest.raises(InputError, match="'lift' is not one of"):
        page_pairs(WORKED).weights("lift")


def test_weights_are_the_same_to_the_last_digit_in_any_order_of_sessions():
    dice = random.Random(0)
    visits = [dice.sample("abcdef", 5) for _ in range(300)]
    forward, backward = (page_pairs(Sessions.from_lists(one)) for one in (visits, visits[::-1]))
    assert weights(forward, "hr") == weights(backward, "hr")
