"""Sort bursts into groups, with no labels to go by. `discover`, `train` and `enroll` share this."""

from collections.abc import Sequence

import numpy as np

from .protocols.blind import SAME_KIND, Signature, Signatures, likeness

LONER = -1
# Two makers may choose one bit rate and coding, but seldom also one header or one frame length.
OTHER_FRAMING = 0.73
SAME_EXAMPLE = 0.97
AT_ONCE = 400  # signatures that are compared each with each
SPOKESMEN = 6  # of a group, with which further signatures are compared


def groups(distances: np.ndarray, cut: float) -> np.ndarray:
    """Each item's group by average linkage, numbered from the largest. A loner has LONER."""
    return by_size(_clusters(distances, cut))


def by_size(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from the largest, and then by their first members."""
    _, firsts, inverse, sizes = np.unique(labels, True, True, True)
    ranks = np.argsort(np.lexsort((firsts, -sizes)))
    return np.where(sizes > 1, ranks, LONER)[inverse].astype(int)


def by_kind(signatures: Sequence[Signature], closely: bool = False) -> np.ndarray:
    """As `groups`, by modulation and timing; `closely` also parts what is framed differently."""
    alike = close_likeness if closely else likeness
    labels, left = np.zeros(len(signatures), int), np.arange(len(signatures))
    while len(left):
        sample = spread(left, AT_ONCE)
        left = np.setdiff1d(left, sample)
        chosen = [signatures[each] for each in sample.tolist()]
        labels[sample] = labels.max() + 1 + _clusters(1 - alike(chosen, chosen), 1 - SAME_KIND)
        if len(left):
            found = np.unique(labels[sample])
            members = [spread(sample[labels[sample] == each], SPOKESMEN) for each in found]
            spokesmen = [signatures[each] for each in np.concatenate(members).tolist()]
            sizes = np.array([len(each) for each in members])
            scores = alike([signatures[each] for each in left.tolist()], spokesmen)
            means = np.add.reduceat(scores, sizes.cumsum() - sizes, axis=1) / sizes
            joins = means.max(1) >= SAME_KIND
            labels[left[joins]], left = found[means.argmax(1)[joins]], left[~joins]
    return by_size(labels)


def close_likeness(ones: Sequence[Signature], others: Sequence[Signature]) -> np.ndarray:
    alike, framing = Signatures.of(ones).compare(Signatures.of(others))
    return np.where(framing < 0, OTHER_FRAMING * alike, alike)


def typical(signatures: Sequence[Signature], most: int = 8) -> list[Signature]:
    """The few that stand for all: each is the one that is like most of those still left."""
    sample = [signatures[each] for each in spread(np.arange(len(signatures)), AT_ONCE)]
    alike, best = close_likeness(sample, sample), np.zeros(len(sample))
    chosen: list[Signature] = []
    np.fill_diagonal(alike, 1)
    while len(chosen) < most and (best < SAME_EXAMPLE).any():
        choice = int(np.argmax(np.maximum(alike, best).sum(1)))
        best = np.maximum(best, alike[choice])
        chosen.append(sample[choice])
    return chosen


def spread(items: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of them, from first to last."""
    count = min(len(items), most)
    return items[np.arange(count) * len(items) // max(count, 1)]


def _clusters(distances: np.ndarray, cut: float) -> np.ndarray:
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import, and a run needs none

    if len(distances) < 2:
        return np.zeros(len(distances), int)
    pairs = ((distances + distances.T) / 2)[np.triu_indices(len(distances), 1)]
    pairs = np.nan_to_num(pairs.astype(float), nan=1e30, posinf=1e30).clip(0)
    return fcluster(linkage(pairs, "average"), cut, "distance")
