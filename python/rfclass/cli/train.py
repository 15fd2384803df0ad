"""`rfclass train`"""

from pathlib import Path
from typing import Annotated

import typer

from ..training.config import ARCHITECTURES, DEFAULT_ARCHITECTURE, TrainConfig
from .options import Device, Format, Frequency, Json, Rate, Seed, Threads, thread_count
from .training_options import BatchSize, Directory, Epochs, LearningRate, Partitions, RandomPhase

MOST_USEFUL_THREADS = 8  # the batches are small


def train(
    directory: Directory,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    arch: Annotated[
        str | None,
        typer.Option(help=f"{', '.join(ARCHITECTURES)}. Default: {DEFAULT_ARCHITECTURE}."),
    ] = None,
    split: Annotated[
        str,
        typer.Option(
            help="What to hold out: auto, recording, time, or a group such as day, place or "
            "receiver. day=Day2 names the member; else it is the last."
        ),
    ] = "auto",
    epochs: Epochs = None,
    batch_size: BatchSize = None,
    learning_rate: LearningRate = None,
    partitions: Partitions = None,
    transmissions: Annotated[
        int | None, typer.Option(min=1, help="The paper's M: recordings a label. Default: all.")
    ] = None,
    network_input: Annotated[
        str | None, typer.Option("--input", help="I, Q, IQ, R, T or RT. Default: IQ.")
    ] = None,
    ablation: Annotated[
        str | None, typer.Option(help="A part of the CVNN to zero, such as L1_O_IM.")
    ] = None,
    window: Annotated[
        int | None, typer.Option(help="Samples in a window. Default: 100, or 500 for ewine.")
    ] = None,
    random_phase: RandomPhase = True,
    isolate: Annotated[
        bool,
        typer.Option("--isolate", help="Train a window model on each transmission by itself."),
    ] = False,
    max_samples: Annotated[
        int, typer.Option(help="The most samples that a window model keeps to train on.")
    ] = TrainConfig.max_samples,
    report: Annotated[
        Path | None, typer.Option(metavar="OUTDIR", help="Also write the report as HTML and CSV.")
    ] = None,
    rate: Rate = None,
    frequency: Frequency = None,
    sample_format: Format = None,
    seed: Seed = 0,
    device: Device = "cpu",
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Train a model on labelled recordings, and judge it on signal that it never saw."""
    config = TrainConfig(
        architecture=arch,
        split=split,
        seed=seed,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        device=device,
        threads=thread_count(threads, MOST_USEFUL_THREADS),
        rate=rate,
        frequency=frequency,
        format=sample_format,
        window=window,
        max_samples=max_samples,
        random_phase=random_phase,
        isolate=isolate,
        input=network_input,
        ablation=ablation,
        partitions=partitions,
        transmissions=transmissions,
    )
    from ..training.train import train as train_model
    from .reporting import check_report_folder, show_report

    check_report_folder(report)
    show_report(train_model(directory, output, config), report, as_json)
