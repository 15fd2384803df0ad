"""Run a protocol's search by itself, in blocks as the detector gives them."""

from gnuradio.rfclass.dsp.baseband import Baseband

BLOCK_S = 0.032768


def sightings_in(search, samples, rate, heard=lambda now: (), dc=0j):
    """`heard` gives the bursts that energy has shown by a time. Each sighting gains `found_at`."""
    block, history = round(BLOCK_S * rate), round((3 if rate <= 2.5e6 else 0.45) * rate)
    found = []
    for stop in range(block, len(samples) + block, block):
        final, stop = stop >= len(samples), min(stop, len(samples))
        first = max(stop - history, 0)
        air = Baseband(samples[first:stop], rate, 0.0, first / rate, dc)
        for sighting in search.advance(air, heard(air.stop), final):
            sighting.found_at = air.stop
            found.append(sighting)
    assert all(sighting.ended for sighting in found)
    return found


def is_of(sighting, truth, rate):
    """The right label, and a box that overlaps the true one by 0.7 in time and 0.5 in frequency."""
    box, start, stop = sighting.box, truth.start / rate, truth.stop / rate
    shared = min(box.stop, stop) - max(box.start, start)
    band = min(box.upper, truth.upper_edge) - max(box.lower, truth.lower_edge)
    return (
        sighting.recognition.label == truth.label
        and shared >= 0.7 * (box.duration + stop - start - shared)
        and band >= 0.5 * (box.width + truth.upper_edge - truth.lower_edge - band)
    )
