"""Communities of nodes, and labels for them that last from one network to the next.

This is the Louvain method (Blondel et al., 2008) on sparse arrays. NetworkX's works on
dictionaries in Python, which is too slow to follow a slider.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from isopleth.network.lasso import kernel

UNLINKED = -1


@kernel
def _move_nodes(
    weights: np.ndarray, others: np.ndarray, start: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """Move each node to the community that raises modularity most, until none moves."""
    p, total = len(start) - 1, weights.sum()
    labels, strength, toward = np.arange(p), np.zeros(p), np.zeros(p)
    for node in range(p):
        strength[node] = weights[start[node] : start[node + 1]].sum()
    held, moved = strength.copy(), True
    while moved:
        moved = False
        for node in order:
            best = own = labels[node]
            for link in range(start[node], start[node + 1]):
                toward[labels[others[link]]] += weights[link] * (others[link] != node)
            held[own] -= strength[node]
            most = toward[own] - held[own] * strength[node] / total + 1e-12 * total
            for link in range(start[node], start[node + 1]):
                label = labels[others[link]]
                gain = toward[label] - held[label] * strength[node] / total
                if gain > most:
                    best, most = label, gain
            for link in range(start[node], start[node + 1]):
                toward[labels[others[link]]] = 0
            held[best] += strength[node]
            labels[node], moved = best, moved or best != own
    return labels


def find_communities(strength: sparse.csr_array) -> np.ndarray:
    """A label for each node, 0 for the largest community and UNLINKED for a node with no link."""
    linked = np.diff(strength.indptr) > 0
    graph, labels = abs(strength).astype(np.float64), np.arange(len(linked))
    while linked.any():
        # Going through a grid row by row would grow communities in stripes.
        order = np.random.default_rng(0).permutation(graph.shape[0])
        moved = _move_nodes(graph.data, graph.indices, graph.indptr, order)
        kept, merged = np.unique(moved, return_inverse=True)
        if len(kept) == len(merged):
            break
        links, labels = graph.tocoo(), merged[labels]
        ends = merged[links.row].astype(np.int32), merged[links.col].astype(np.int32)
        graph = sparse.csr_array((links.data, ends), (len(kept), len(kept)))
    by_size = np.argsort(-np.bincount(labels, linked), kind="stable")
    return np.where(linked, np.argsort(by_size)[labels], UNLINKED)


def carry_labels(labels: np.ndarray, previous: np.ndarray, unused: int = 0) -> np.ndarray:
    """Rename communities after the `previous` ones that they overlap most, one to one.

    New communities take labels that `previous` lacks, from `unused` up.
    """
    both = (labels != UNLINKED) & (previous != UNLINKED)
    old, column = np.unique(previous[both], return_inverse=True)
    count = labels.max() + 1
    overlap = sparse.csr_array((np.ones(len(column)), (labels[both], column)), (count, len(old)))
    # Each community may instead match a column of its own, which is worth an overlap of none.
    overlap.data += 1
    choices = sparse.hstack([overlap, sparse.eye_array(count)], format="csr")
    _, columns = min_weight_full_bipartite_matching(choices, maximize=True)
    names = np.append(old, np.full(count, UNLINKED))[columns]
    new = names == UNLINKED
    names[new] = max(unused, previous.max() + 1) + np.arange(new.sum())
    return np.append(names, UNLINKED)[labels]
