"""How far the topics can be trusted, and what the posts are like (thesis, chapters 11 to 13)."""

from collections import Counter
from collections.abc import Sequence
from math import lgamma
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

LEAST_DRIFT = 2
"""A lone reply to a comment is no new subject."""


def clustering_similarity(first: pl.DataFrame, second: pl.DataFrame) -> float | None:
    """The mean, over posts, of the Jaccard overlap of a post's topic in two clusterings (§12.2.1).

    Both have the columns `topic` and `row`. Only posts that both hold count, each in its first
    topic. Time is linear in the posts.
    """
    ours, theirs = (one["topic", "row"].unique("row", keep="first") for one in (first, second))
    both = pl.len().over("topic", "topic_right")
    either = pl.len().over("topic") + pl.len().over("topic_right") - both
    return ours.join(theirs, "row").sort("row").select((both / either).mean()).item()


def log_likelihoods(vectors: "csr_matrix", rows: Sequence[int], steps: pl.DataFrame) -> list[float]:
    """The log marginal likelihood of the posts' terms, before any merge and after each.

    Each cluster draws its terms from a distribution of its own, under a Dirichlet prior that is
    centred on their overall frequencies. The curve peaks where merging starts to mix subjects.
    """
    terms = {
        row: Counter(vectors.indices[slice(*vectors.indptr[row : row + 2])].tolist())
        for row in rows
    }
    overall = Counter(term for own in terms.values() for term in own)
    mass = len(overall) ** 0.5 or 1.0
    scale = mass / max(overall.total(), 1)

    def of_term(term: int, count: int) -> float:
        return lgamma(overall[term] * scale + count) - lgamma(overall[term] * scale)

    def of_size(size: int) -> float:
        return lgamma(mass) - lgamma(mass + size)

    sizes = {row: len(own) for row, own in terms.items()}
    total = sum(of_size(len(own)) + sum(of_term(t, 1) for t in own) for own in terms.values())
    curve, joined = [total], {row: row for row in rows}

    def root(row: int) -> int:
        while joined[row] != row:
            row = joined[row]
        return row

    for pair in steps["a", "b"].iter_rows():
        small, large = sorted(map(root, pair), key=sizes.__getitem__)
        for term, count in terms.pop(small).items():
            had = terms[large][term]
            total += of_term(term, had + count) - of_term(term, had) - of_term(term, count)
            terms[large][term] += count
        total -= of_size(sizes[small]) + of_size(sizes[large])
        sizes[large] += sizes[small]
        total += of_size(sizes[large])
        joined[small] = large
        curve.append(total)
    return curve


def coverage(members: pl.DataFrame, posts: int) -> tuple[float | None, float | None]:
    """The share of posts that are in a topic, and of places that hold distinct posts (§12.2.2)."""
    distinct = members["row"].n_unique()
    return distinct / posts if posts else None, distinct / len(members) if len(members) else None


def tag_counts(posts: pl.DataFrame) -> pl.DataFrame:
    used = posts.select(tag="tags").explode("tag").drop_nulls()
    return used.group_by("tag").len("posts").sort("posts", "tag", descending=[True, False])


def comment_counts(posts: pl.DataFrame, most: int | None = None) -> pl.DataFrame:
    """How many posts have how many comments. Those with more than `most` count with it."""
    return posts.group_by(pl.col("comments").clip(0, most)).len("posts").sort("comments")


def type_counts(posts: pl.DataFrame) -> pl.DataFrame:
    by_type = posts.group_by(pl.col("type").fill_null("unknown"))
    return by_type.agg(posts=pl.len(), mean_comments=pl.col("comments").mean()).sort("type")


def correlations(posts: pl.DataFrame) -> pl.DataFrame:
    """Spearman's rank correlation of each two of hits, votes, mean vote and comments (§11.2.2)."""
    measures = {"hits": "Hits", "votes": "Voters", "vote": "Mean vote", "comments": "Comments"}
    posts, rows = posts.with_columns(votes=pl.coalesce("votes", "likes")), []
    for index, first in enumerate(measures):
        for second in list(measures)[index + 1 :]:
            both = posts[first, second].drop_nulls()
            value = both.select(pl.corr(first, second, method="spearman")).item()
            if value is not None and np.isfinite(value):
                rows.append((f"{measures[first]} and {measures[second].lower()}", value, len(both)))
    schema = {"pair": pl.String, "correlation": pl.Float64, "posts": pl.Int64}
    return pl.DataFrame(rows, schema, orient="row")


def drift(replies: Sequence[str], parents: Sequence[str]) -> tuple[str, int, int] | None:
    """The comment whose replies run deeper than the rest of its thread, and both depths (§11.1.1).

    >>> drift(["1", "2", "3", "4"], ["", "", "2", "3"])
    ('2', 2, 1)
    """
    known = set(replies)
    children: dict[str, list[str]] = {}
    for reply, parent in zip(replies, parents, strict=True):
        children.setdefault(parent if parent in known else "", []).append(reply)
    depths = []
    for start in children.pop("", []):
        level, depth = [start], 0
        while level := [child for one in level for child in children.pop(one, [])]:
            depth += 1
        depths.append((depth, start))
    (depth, start), *others = sorted(depths, reverse=True) or [(0, "")]
    rest = others[0][0] + 1 if others else 0
    return (start, depth, rest) if depth > rest and depth >= LEAST_DRIFT else None
