"""Tell senders apart with no labels to go by: for `discover`, `train` and `enroll` alike."""

from collections.abc import Sequence

import numpy as np

from ...grouping import LONER, by_kind, by_size, groups, spread
from ...models.fingerprint import CARRIER, FAILED, Gallery, density
from ...pipeline.fingerprint import Fingerprint
from ...pipeline.fingerprint.kinds import raster_of
from ...protocols.blind import SAME_KIND, likeness
from .spreads import Example, fit_gallery

AT_ONCE = 600  # packets that are compared each with each
NEIGHBOURS, NEIGHBOURHOODS = 4, 48  # packets that are most alike are mostly of one sender
MOST_EVIDENCE = 25.0  # the logarithm of the odds, for or against, that one pair can count for
LIKELY = 1.5  # of those at which two packets are of one sender, as most pairs are not
SURELY_TWO = -1.5  # and of those at which two groups are not one sender on two days
USUAL_SHARE = 0.5  # of the evidence that the packets of one sender usually give each other
DISTINCT = 3.0  # deviations of a usual day between two carriers that are heard at one time
COMPARED, SHOW_SCATTER = 16, 5  # packets of each; with fewer than that, only the carrier counts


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
    apart = gallery.wrapped(gallery.centres[0, 0] - gallery.centres[1, 0])
    gap = abs(apart) - 2 * sum(_carrier_scatter(own, gallery) for own in devices.values())
    if at_one_time and gap > DISTINCT * np.sqrt(gallery.day + gallery.packet)[0]:
        return True
    evidence = np.median(
        [
            gallery.evidence(each.plain.row(gallery.features), each.plain.noise)[0]
            for each in devices["other"]
        ],
        axis=0,
    )
    if one_kind and len(ones) >= SHOW_SCATTER:
        return bool(evidence.sum() < SURELY_TWO or evidence.clip(max=0).sum() < 3 * SURELY_TWO)
    return bool(evidence[0] < (SURELY_TWO if one_kind else 0))


def _carrier_scatter(examples: Sequence[Example], gallery: Gallery) -> float:
    carriers = np.array([each.plain.values[CARRIER] for each in examples])
    return float(np.median(np.abs(gallery.wrapped(carriers - np.median(carriers)))))


def _examples(prints: Sequence[Fingerprint]) -> list[Example]:
    centre = next((each.frequency for each in prints if each.frequency), None)
    return [Example(each.seen_from(centre)) for each in prints]


def _of_one_kind(prints: Sequence[Fingerprint]) -> np.ndarray:
    """The scatter of one sender comes first from near neighbours, then from the groups found."""
    examples, kind, frequency = _examples(prints), prints[0].kind, prints[0].frequency
    sample = spread(np.arange(len(prints)), AT_ONCE)
    chosen = [examples[each] for each in sample]
    senders = list(_neighbourhoods(chosen, raster_of(kind)))
    for _ in range(2):
        devices = {str(k): [chosen[each] for each in own] for k, own in enumerate(senders)}
        gallery = fit_gallery(devices, kind, frequency)
        sameness = _sameness(gallery, chosen, chosen)
        usual = np.median(np.concatenate([sameness[np.ix_(own, own)].ravel() for own in senders]))
        least = max(LIKELY, USUAL_SHARE * usual)
        found = groups(MOST_EVIDENCE - sameness, MOST_EVIDENCE - least)
        if found.max() == LONER:
            return np.full(len(prints), LONER)
        members = found[:, None] == np.arange(found.max() + 1)
        senders = [np.flatnonzero(own) for own in members.T]
    if len(sample) == len(prints):
        return found
    means = _sameness(gallery, examples, chosen) @ (members / members.sum(axis=0))
    return np.where(means.max(axis=1) > least, means.argmax(axis=1), LONER)


def _neighbourhoods(examples: Sequence[Example], raster: float) -> np.ndarray:
    """Rows of packets that are most alike, in units of the steps between near carriers."""
    features = [CARRIER, *sorted({name for e in examples for name in e.plain.values} - {CARRIER})]
    values = np.array([example.plain.row(features) for example in examples])
    values[:, 0] = values[:, 0] % raster if raster else values[:, 0]
    steps = np.sort(np.abs(np.diff(values[values[:, 0].argsort()], axis=0)), axis=0)
    scale = steps[np.isfinite(steps).sum(axis=0) // 2, np.arange(len(features))] + 1e-30
    scale[0] *= 4 * NEIGHBOURS  # sorting has put the carriers far nearer than they scatter
    middles = values[spread(np.arange(len(values)), NEIGHBOURHOODS), None]
    distances = np.nansum(np.log1p(np.square((values - middles) / scale) / 4), axis=2)
    distances += np.isnan(values - middles).sum(axis=2)
    return np.sort(distances.argsort(axis=1)[:, :NEIGHBOURS], axis=1)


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
        ratios[:, 1:] += FAILED / 10  # average linkage outvotes most failed measurements
        rows.append(np.nansum(np.log(ratios), axis=1).astype(np.float32))
    return np.clip(rows, -MOST_EVIDENCE, MOST_EVIDENCE)
