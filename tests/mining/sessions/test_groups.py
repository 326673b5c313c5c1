import numpy as np
import polars as pl
import pytest

from mining.sessions.coded import distinct, stable_order
from mining.sessions.groups import Groups, numbers_of


@pytest.mark.parametrize("seed", range(12))
def test_groups_add_up_as_polars_does(seed):
    rng = np.random.default_rng(seed)
    size = [0, 1, 3000][seed % 3]
    spans = rng.choice([1, 2, 50, 3000, 2**31], rng.integers(1, 7))
    keys = {
        f"key {n}": pl.Series(rng.choice(rng.integers(-3, span - 3, 4), size)).set(
            pl.Series(rng.random(size) < 0.1), None
        )
        for n, span in enumerate(spans)
    }
    table, values = pl.DataFrame(keys), rng.integers(-(2**50), 2**50, size)
    groups = Groups(*map(numbers_of, table))
    found = table[groups.rows].with_columns(
        size=groups.sizes, sum=groups.sum(values), most=groups.extreme(np.maximum, values)
    )
    by_keys = table.with_columns(value=values).group_by(*keys)
    expected = by_keys.agg(size=pl.len(), sum=pl.sum("value"), most=pl.max("value"))
    assert found.rows() == expected.sort(*keys).rows()


@pytest.mark.parametrize("bits", [3, 20, 45, 63])
def test_orders_and_distinct_values_are_those_of_numpy(bits):
    rng = np.random.default_rng(bits)
    # Neighbours differ only in their last bits.
    values = rng.choice(rng.integers(-(2**bits), 2**bits - 4, 50), 5000) + rng.integers(0, 4, 5000)
    for some in (values, values[values >= 0], values[:0]):
        assert (stable_order(some) == np.argsort(some, kind="stable")).all()
        found, places = distinct(some)
        assert (found.tolist(), found[places].tolist()) == (sorted(set(some)), some.tolist())
