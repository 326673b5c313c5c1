"""Latent Dirichlet allocation (thesis §11.1.2), by scikit-learn."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from mining.work import Work

SAMPLE_WORDS = 300_000
"""Topics are learned from as many texts as have this many words in all."""
SETTLED = 0.03
"""While topics are learned, a text has settled once a round moves so small a share of its words."""
_PLACED_AT_ONCE = 2000


def fit(counts: csr_matrix, topics: int, work: Work | None = None) -> tuple[NDArray, NDArray]:
    """Of texts × words: each text's shares of the topics, and each topic's weights of the words.

    The same input gives the same result. Beyond the sample, time is linear in the texts.
    """
    from sklearn.decomposition import LatentDirichletAllocation

    work, texts = work or Work(), counts.shape[0]
    order = np.random.default_rng(0).permutation(texts)
    lengths = np.asarray(counts.sum(axis=1)).ravel()[order]
    sample = order[: np.cumsum(lengths).searchsorted(SAMPLE_WORDS) + 1]
    tolerance = SETTLED * float(lengths.mean()) / topics
    model = LatentDirichletAllocation(topics, mean_change_tol=tolerance, random_state=0)
    model.fit(counts[sample]).set_params(mean_change_tol=1e-3)  # Texts are placed precisely.
    shares = []
    for start in range(0, texts, _PLACED_AT_ONCE):
        work.report(0.5 + 0.5 * start / texts)
        shares.append(model.transform(counts[start : start + _PLACED_AT_ONCE]))
    return np.vstack(shares), model.components_
