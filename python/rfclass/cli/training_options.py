"""Options that train, evaluate and study share."""

from pathlib import Path
from typing import Annotated

import typer

Directory = Annotated[
    Path,
    typer.Argument(
        metavar="DIR", help="A folder for each label, a CSV manifest, or a file with labels in it."
    ),
]
Epochs = Annotated[int | None, typer.Option(min=1, help="Passes over the training data.")]
BatchSize = Annotated[int | None, typer.Option(min=1, help="Windows in a batch.")]
LearningRate = Annotated[float | None, typer.Option(help="Adam's peak rate.")]
Partitions = Annotated[
    int | None, typer.Option(min=1, help="The paper's P: partitions in a recording. Default: 50.")
]
RandomPhase = Annotated[
    bool, typer.Option(help="Turn the training windows by random carrier phases.")
]
