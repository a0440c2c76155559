"""Step 1 of Block-GP: spectral clustering of the inputs, through landmarks (Yan et al. 2009)."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from isopleth.gp.chunks import distinct_rows
from isopleth.gp.kernels import Floats, Integers
from isopleth.gp.search import spread

LEAST_ROWS = 30
"""Fewer rows than this cannot support an expert's own hyperparameters."""

_ROWS = 10_000
_LANDMARKS = 200
_LANDMARKS_PER_CLUSTER = 8
_NEIGHBOUR = 5
_PIECES = 3


class Partition(NamedTuple):
    """Labels for the first rows of a sample."""

    cluster: Integers
    """From 0, in order of the sum of the cluster's mean standardised inputs."""
    piece: Integers
    """A cluster may be any shape, so it is cut into a few compact pieces."""


def spectral_partition(X: Floats, groups: Integers, n_clusters: int, seed: int | None) -> Partition:
    """Up to `n_clusters` clusters: fewer if the rows are few, or take few distinct values."""
    points = ((X - X.mean(axis=0)) / spread(X, groups))[:_ROWS]
    n_clusters = min(n_clusters, len(points) // LEAST_ROWS)
    if n_clusters <= 1:
        return Partition(*np.zeros((2, len(points)), dtype=np.intp))
    n_landmarks = min(max(_LANDMARKS, _LANDMARKS_PER_CLUSTER * n_clusters), len(points) // 4)
    landmarks, nearest = _landmarks(points, n_landmarks, seed)
    counts = np.bincount(nearest)
    n_clusters = min(n_clusters, len(landmarks))
    cluster = _k_means(_embedding(landmarks, n_clusters), counts, n_clusters, seed, n_init=5)
    cluster = _merge_small(cluster, landmarks, counts)
    # Numbering by brightness, in effect, keeps a cluster's number and colour between refits.
    level = np.bincount(cluster, counts * landmarks.sum(axis=1)) / np.bincount(cluster, counts)
    cluster = np.argsort(np.argsort(level))[cluster]
    piece = cluster * _PIECES
    for label in range(cluster.max() + 1):
        own = cluster == label
        n_pieces = min(_PIECES, own.sum(), counts[own].sum() // LEAST_ROWS)
        piece[own] += _k_means(landmarks[own], counts[own], n_pieces, seed)
    return Partition(cluster[nearest], _renumber(piece)[nearest])


def _landmarks(points: Floats, size: int, seed: int | None) -> tuple[Floats, Integers]:
    """The centres of a short k-means, and the nearest one to each point."""
    starts = points[distinct_rows(points.round(6))[:size]]
    fit = KMeans(len(starts), init=starts, n_init=1, max_iter=8, random_state=seed).fit(points)
    used, nearest = np.unique(fit.labels_, return_inverse=True)
    return fit.cluster_centers_[used], nearest


def _embedding(landmarks: Floats, size: int) -> Floats:
    """The leading eigenvectors of the normalised affinity, each landmark scaled to length 1."""
    distances = cdist(landmarks, landmarks)
    # A reach of its own for each landmark lets dense and sparse regimes both hold together.
    reach = np.sort(distances, axis=1)[:, min(_NEIGHBOUR, len(landmarks) - 1)] + 1e-12
    affinity = np.exp(-np.minimum(distances**2 / np.outer(reach, reach), 50.0))
    scale = affinity.sum(axis=1) ** -0.5
    vectors = eigh(affinity * np.outer(scale, scale), driver="evd")[1][:, -size:]
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)


def _k_means(
    points: Floats, counts: Integers, size: int, seed: int | None, n_init: int = 1
) -> Integers:
    if size <= 1:
        return np.zeros(len(points), dtype=np.intp)
    return _renumber(
        KMeans(size, n_init=n_init, random_state=seed).fit(points, sample_weight=counts).labels_
    )


def _merge_small(cluster: Integers, landmarks: Floats, counts: Integers) -> Integers:
    """Give the landmarks of clusters that are too small to the nearest cluster that is not."""
    kept = (np.bincount(cluster, counts) >= LEAST_ROWS)[cluster]
    return _renumber(cluster[kept][cdist(landmarks, landmarks[kept]).argmin(axis=1)])


def _renumber(labels: Integers) -> Integers:
    return np.unique(labels, return_inverse=True)[1]
