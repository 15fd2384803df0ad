"""`rfclass synth`: write simulated signals."""

import math
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from ..errors import RfclassError
from .options import Frequency, Seed, positive_hertz, thread_count

DEFAULT_RATE, DEFAULT_FREQUENCY = 1e6, 868e6
MIN_RATE, MAX_RATE = 10e3, 100e6
SCENE_SECONDS, SITE_SECONDS = 4.0, 20.0
MAX_SCENE_SAMPLES = 1 << 28
MOST_WORKERS = 4  # each holds a whole recording, which at a high rate is gigabytes


class What(str, Enum):
    scene = "scene"
    classes = "classes"
    fleet = "fleet"
    site = "site"


def synth(
    what: Annotated[
        What,
        typer.Argument(
            help="scene: one annotated recording of many transmissions. "
            "classes: a folder for each kind of signal. fleet: like radios, on several days. "
            "site: one unlabelled recording of remotes and sensors, to try `discover` on."
        ),
    ],
    output: Annotated[Path, typer.Argument(help="The name of a scene or site, or else a folder.")],
    signal: Annotated[
        list[str] | None,
        typer.Option(
            help="Scene, classes (repeatable; default: the eight technologies): sigfox, "
            "sigfox_600, lora_sf5 to lora_sf12, ieee802154g, wmbus, zwave, ble, ieee802154, wifi, "
            "one mode such as wmbus_t, or the foreign ook, fsk, gfsk, ofdm, tone, impulse. "
            "Fleet: lora (default), fsk, ook or wifi."
        ),
    ] = None,
    count: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=10_000,
            help="Messages in a scene (8), files a class (10), or packets a unit a day (50).",
        ),
    ] = None,
    snr: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="SNR in dB. Default: 10 30; for a fleet 22 34."),
    ] = None,
    rate: Annotated[
        float | None,
        typer.Option(parser=positive_hertz, metavar="HZ", help="Default: 1M, or the fleet's own."),
    ] = None,
    frequency: Frequency = None,
    format: Annotated[str, typer.Option(help="Sample type: cf32, cs16, cs8 or cu8.")] = "cf32",
    seconds: Annotated[
        float | None, typer.Option(min=0.001, help="The length of a scene (4) or a site (20).")
    ] = None,
    units: Annotated[int, typer.Option(min=1, max=4096, help="Fleet: how many radios.")] = 25,
    first_unit: Annotated[int, typer.Option(min=0, help="Fleet: the first one's number.")] = 0,
    days: Annotated[int, typer.Option(min=1, max=366, help="Fleet: how many days.")] = 2,
    drift: Annotated[
        float, typer.Option(min=0, metavar="HZ", help="Fleet: a day's drift of the carrier.")
    ] = 150.0,
    seed: Seed = 0,
    threads: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Fleet: processes. Default: up to 4.")
    ] = None,
) -> None:
    """Write simulated signals as labelled SigMF, and print the files' names."""
    from ..signals import TECHNOLOGIES, Fleet, random_scene, site
    from ..synthesis import check_free, write_classes, write_fleet, write_scene
    from ..text import printable

    seconds = seconds or (SITE_SECONDS if what is What.site else SCENE_SECONDS)
    if rate and not MIN_RATE <= rate <= MAX_RATE:
        raise RfclassError(f"--rate must be {MIN_RATE:g} to {MAX_RATE:g}")
    if not math.isfinite(seconds + drift) or (snr and not -100 <= snr[0] <= snr[1] <= 100):
        raise RfclassError("give finite numbers, and --snr as LOW HIGH within -100 to 100 dB")
    if what is What.fleet:
        if signal and len(signal) > 1:
            raise RfclassError("a fleet's radios are alike; give one --signal")
        standard = signal[0] if signal else Fleet.standard
        fleet = Fleet(standard, seed, rate, frequency, drift=drift, snr_db=snr or Fleet.snr_db)
        numbers = range(first_unit, first_unit + units)
        packets = 50 if count is None else count
        workers = thread_count(threads, MOST_WORKERS)
        paths = write_fleet(
            output,
            fleet,
            numbers,
            range(days),
            packets,
            format=format,
            workers=workers,
        )
    elif what is What.site:
        if signal or snr or count is not None:
            raise RfclassError("a site has its own senders; leave out --signal, --snr and --count")
        if (rate := rate or site.RATE) < site.RATE:
            raise RfclassError(f"a site needs a --rate of {site.RATE:g} or more")
        _check_length(seconds, rate)
        check_free([output])
        centre = site.FREQUENCY if frequency is None else frequency
        scene = site.site_scene(seed, seconds, rate)
        paths = [write_scene(output, scene, centre, format=format, annotate=False)]
    else:
        kinds, snr = list(signal or TECHNOLOGIES), snr or (10.0, 30.0)
        rate, frequency = (
            rate or DEFAULT_RATE,
            DEFAULT_FREQUENCY if frequency is None else frequency,
        )
        if what is What.classes:
            files = 10 if count is None else count
            paths = write_classes(
                output,
                kinds,
                files,
                seed=seed,
                sample_rate=rate,
                frequency=frequency,
                snr_db=snr,
                format=format,
            )
        else:
            _check_length(seconds, rate)
            check_free([output])
            messages = 8 if count is None else count
            scene = random_scene(seed, rate, seconds, messages, kinds=kinds, snr_db=snr)
            paths = [write_scene(output, scene, frequency, format=format)]
    for path in paths:
        print(printable(str(path)))


def _check_length(seconds: float, rate: float) -> None:
    if seconds * rate > MAX_SCENE_SAMPLES:
        raise RfclassError(f"a scene holds at most {MAX_SCENE_SAMPLES} samples; lower --seconds")
