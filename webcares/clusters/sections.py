"""The site's own divisions: the user's categories, else the first segments of its paths."""

import polars as pl

from webcares.annotation.terms import categories
from webcares.sites.models import Site
from webcares.visits.selection import RARE_PAGE

TOP_LEVEL = "top level"
RARE = "rare pages"
"""Of the pages whose names, and so whose sections, are withheld."""

_SEGMENT = "/" + pl.col("page").str.extract(r"^/*([^/?]*)")


def _users(site: Site) -> pl.Expr:
    return pl.col("page").replace_strict(categories(site), default=None, return_dtype=pl.String)


def categories_of(site: Site, pages: pl.Series) -> dict[str, str]:
    rows = pages.cast(pl.String).to_frame("page")
    return dict(rows.with_columns(category=pl.coalesce(_users(site), _SEGMENT)).iter_rows())


def with_sections(site: Site, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds each `page`'s `section`: its category, but lone pages at the top share one."""
    nested, segment = rows["page"].str.contains(r"^/*[^/?]+/"), rows.select(_SEGMENT).to_series()
    folders = segment.filter(nested).unique()
    is_folder = nested | segment.is_in(folders.filter(~folders.str.contains(r"\.")).implode())
    folder = pl.when(is_folder).then(segment).otherwise(pl.lit(TOP_LEVEL))
    rare = pl.when(pl.col("page").str.contains(RARE_PAGE)).then(pl.lit(RARE))
    return rows.with_columns(section=pl.coalesce(rare, _users(site), folder))
