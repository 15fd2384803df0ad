"""Tell senders apart with no labels to go by: for `discover`, `train` and `enroll` alike."""

from collections.abc import Sequence

import numpy as np

from ...grouping import LONER, by_kind, by_size, groups, spread
from ...models.fingerprint import CARRIER, FAILED, Gallery, density
from ...pipeline.fingerprint import Fingerprint
from ...protocols.blind import SAME_KIND, likeness
from .spreads import Example, fit_gallery

AT_ONCE = 600  # packets that are compared each with each
NEIGHBOURS = 4  # packets next to each other in carrier, which are mostly of one sender
MOST_EVIDENCE = 12.0  # the logarithm of the odds, for or against, that one pair can count for
SURELY_TWO = -1.5  # and of those at which two groups are not one sender on two days
COMPARED = 16  # packets of each


def senders_of(fingerprints: Sequence[Fingerprint | None]) -> np.ndarray:
    """Each one's sender, numbered from the busiest; LONER if nothing else is like it."""
    labels = np.arange(len(fingerprints))
    measured = {number: each for number, each in enumerate(fingerprints) if each}
    numbers, kinds = np.array([*measured]), by_kind([each.kind for each in measured.values()])
    for kind in np.unique(kinds[kinds != LONER]):
        members = numbers[kinds == kind]
        found = _of_one_kind([measured[each] for each in members])
        labels[members[found != LONER]] = labels.max() + 1 + found[found != LONER]
    return by_size(labels)


def describe_sender(prints: Sequence[Fingerprint]) -> str:
    kind, carrier = prints[0].kind, np.median([each.carrier for each in prints])
    where = f"{carrier / 1e6:.4f} MHz" if prints[0].frequency else f"{carrier / 1e3:+.1f} kHz"
    snr = 10 * np.log10(np.median([each.snr for each in prints]))
    return f"{len(prints)} packets of {kind.protocol or kind.modulation} at {where}, {snr:.0f} dB"


def surely_differ(
    ones: Sequence[Fingerprint], others: Sequence[Fingerprint], at_one_time: bool
) -> bool:
    """Whether two groups are two senders, rather than one that drifted or has two messages."""
    ones, others = (
        [own[each] for each in spread(np.arange(len(own)), COMPARED)] for own in (ones, others)
    )
    if ones[0].kind.modulation != others[0].kind.modulation:
        return True
    examples = _examples([*ones, *others])
    devices = {"one": examples[: len(ones)], "other": examples[len(ones) :]}
    gallery = fit_gallery(devices, ones[0].kind, ones[0].frequency)
    one_kind = (
        likeness([each.kind for each in ones], [each.kind for each in others]).max() >= SAME_KIND
    )
    if one_kind and at_one_time:
        return True
    alone = gallery.without(["other"])
    evidence = np.median(
        [
            alone.evidence(each.plain.row(alone.features), each.plain.noise)[0]
            for each in devices["other"]
        ],
        axis=0,
    )
    return bool(evidence.sum() < SURELY_TWO if one_kind else evidence[0] < 0)


def _examples(prints: Sequence[Fingerprint]) -> list[Example]:
    centre = next((each.frequency for each in prints if each.frequency), None)
    return [Example(each.seen_from(centre)) for each in prints]


def _of_one_kind(prints: Sequence[Fingerprint]) -> np.ndarray:
    """The scatter of one sender comes first from neighbours in carrier, then from the groups."""
    examples, kind, frequency = _examples(prints), prints[0].kind, prints[0].frequency
    sample = spread(np.arange(len(prints)), AT_ONCE)
    chosen = [examples[each] for each in sample]
    raster = fit_gallery({"all": chosen[:2]}, kind, frequency).raster
    carriers = np.array([each.plain.values[CARRIER] for each in chosen])
    found = np.argsort(np.argsort(carriers % raster if raster else carriers)) // NEIGHBOURS
    for _ in range(2):
        devices = {
            str(k): [chosen[each] for each in np.flatnonzero(found == k)] for k in set(found)
        }
        gallery = fit_gallery(
            {k: own for k, own in devices.items() if k != str(LONER)} or devices, kind, frequency
        )
        found = groups(MOST_EVIDENCE - _sameness(gallery, chosen, chosen), MOST_EVIDENCE)
    if len(sample) == len(prints) or found.max() == LONER:
        return found if len(sample) == len(prints) else np.full(len(prints), LONER)
    members = found[:, None] == np.arange(found.max() + 1)
    means = _sameness(gallery, examples, chosen) @ (members / members.sum(axis=0))
    return np.where(means.max(axis=1) > 0, means.argmax(axis=1), LONER)


def _sameness(gallery: Gallery, ones: Sequence[Example], others: Sequence[Example]) -> np.ndarray:
    """For each pair, the log-likelihood ratio of one sender to two."""
    values = np.array([each.plain.row(gallery.features) for each in others])
    scatter = gallery.scatter(np.array([[each.plain.noise] for each in others])) + 2 * gallery.day
    between, rows = 2 * gallery.between + gallery.prior, []
    for each in ones:
        apart = values - each.plain.row(gallery.features)
        apart[:, 0] = gallery.wrapped(apart[:, 0])
        error = scatter + gallery.scatter(each.plain.noise)
        ratios = density(apart, error) / density(apart, error + between)
        ratios[:, 1:] += FAILED
        rows.append(np.nansum(np.log(ratios), axis=1).astype(np.float32))
    return np.clip(rows, -MOST_EVIDENCE, MOST_EVIDENCE)
