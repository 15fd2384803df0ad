"""Options of the commands that use a radio."""

from typing import Annotated

import typer

from .options import hertz, positive_hertz

Args = Annotated[
    str,
    typer.Option(
        "--args", help="The radio: type=b200 or addr=IP for UHD, driver=rtlsdr for SoapySDR."
    ),
]
Frequency = Annotated[
    float, typer.Option("--freq", parser=hertz, metavar="HZ", help="Centre, such as 868.1M.")
]
Tuning = Annotated[
    str,
    typer.Option(
        "--freq",
        metavar="HZ",
        help="Centre, such as 868.1M. To sweep, a range or a list: 902M:928M, 433.92M,868.3M.",
    ),
]
Dwell = Annotated[float, typer.Option(metavar="SECONDS", help="At each step of a sweep.")]
Rate = Annotated[
    float, typer.Option("--rate", parser=positive_hertz, metavar="HZ", help="Such as 1M.")
]
Gain = Annotated[float | None, typer.Option(metavar="DB", help="Default: the middle of the range.")]
Antenna = Annotated[str, typer.Option(help="Such as RX2 or TX/RX.")]
ClockSource = Annotated[
    str, typer.Option(help="Such as internal, external or gpsdo (GPS time too).")
]
LoOffset = Annotated[
    float,
    typer.Option(parser=hertz, metavar="HZ", help="Move the DC spike this far from the centre."),
]
Seconds = Annotated[float | None, typer.Option(min=0, help="Stop after this long.")]
