"""`rfclass study`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from .options import Device, Format, Frequency, Json, Rate, Scheduler, Seed, thread_count
from .training_options import BatchSize, Directory, Epochs, LearningRate, Partitions, RandomPhase


def study(
    directory: Directory,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUTDIR", help="Results; a rerun resumes.")
    ],
    preset: Annotated[
        str | None, typer.Option(help="osu (K=25, M=1, P=50) or northeastern (K=20, M=3, P=50).")
    ] = None,
    devices: Annotated[
        int | None, typer.Option(min=2, help="The paper's K: the first K labels. Default: all.")
    ] = None,
    transmissions: Annotated[
        int | None, typer.Option(min=1, help="The paper's M: recordings a label. Default: 1.")
    ] = None,
    partitions: Partitions = None,
    splits: Annotated[
        int | None, typer.Option(min=1, help="Run only this many of the P x M, evenly spread.")
    ] = None,
    arch: Annotated[
        list[str] | None, typer.Option(help="Only cvnn, rvnn or rvnn-mixed. Repeatable.")
    ] = None,
    inputs: Annotated[
        list[str] | None, typer.Option("--input", help="Only I, Q, IQ, R, T or RT. Repeatable.")
    ] = None,
    ablation: Annotated[
        list[str] | None, typer.Option(help="Only none, or one such as L1_O_IM. Repeatable.")
    ] = None,
    split: Annotated[
        str,
        typer.Option(help="The unseen signal: auto (the next recording), time, or a group: day."),
    ] = "auto",
    shuffled: Annotated[
        bool, typer.Option("--shuffled", help="Add the leaky shuffled 5:1, and the same on noise.")
    ] = False,
    epochs: Epochs = None,
    batch_size: BatchSize = None,
    learning_rate: LearningRate = None,
    random_phase: RandomPhase = False,
    scheduler: Scheduler = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Local worker processes. Default: one a core.")
    ] = None,
    rate: Rate = None,
    frequency: Frequency = None,
    sample_format: Format = None,
    seed: Seed = 0,
    device: Device = "cpu",
    as_json: Json = False,
) -> None:
    """Run the CVNN paper's experiments: every network, input and ablation, on every split."""
    from ..training.config import TrainConfig
    from ..training.study.config import StudyConfig, part_of_grid

    training = TrainConfig(
        architecture="cvnn",
        split=split,
        seed=seed,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        device=device,
        rate=rate,
        frequency=frequency,
        format=sample_format,
        random_phase=random_phase,
        partitions=partitions,
        transmissions=transmissions,
    )
    variants = part_of_grid(arch or [], inputs or [], ablation or [])
    config = StudyConfig(
        training, preset, devices, variants, splits, shuffled, scheduler, thread_count(workers)
    )
    from ..training.study import report, run

    results = run.study(directory, output, config)
    print(json.dumps(report.as_json(results)) if as_json else report.as_text(results))
