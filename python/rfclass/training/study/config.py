"""What a study runs."""

from dataclasses import dataclass, field, replace

from ...errors import RfclassError
from ...models.variants import ABLATIONS, INPUTS, PAPER_ARCHITECTURES, Variant
from ..config import PAPER_PARTITIONS, TrainConfig

ABLATED_INPUTS = ("IQ", "RT")
NO_ABLATION = "none"
STUDY_EPOCHS = 12
GRID = (
    *(Variant(network, name) for network in PAPER_ARCHITECTURES for name in INPUTS),
    *(Variant("cvnn", name, ablation) for name in ABLATED_INPUTS for ablation in ABLATIONS),
)


@dataclass(frozen=True)
class Preset:
    devices: int  # K
    transmissions: int  # M
    partitions: int = PAPER_PARTITIONS


PRESETS = {"osu": Preset(25, 1), "northeastern": Preset(20, 3)}


@dataclass(frozen=True)
class StudyConfig:
    # The paper speaks of no augmentation, so a study has none unless asked.
    training: TrainConfig = field(default_factory=lambda: TrainConfig("cvnn", random_phase=False))
    preset: str | None = None
    devices: int | None = None
    variants: tuple[Variant, ...] = GRID
    splits: int | None = None  # run only this many of the S, evenly spread
    shuffled: bool = False
    scheduler: str | None = None
    workers: int = 1

    def __post_init__(self) -> None:
        if self.preset is not None and self.preset not in PRESETS:
            raise RfclassError(f"{self.preset!r} is no preset; choose from {', '.join(PRESETS)}")
        if self.training.isolate:
            raise RfclassError("a study follows the paper and uses the whole band; drop isolate")

    def settled(self) -> "StudyConfig":
        """With the preset's or the default value wherever none was given."""
        preset, given = PRESETS.get(self.preset or ""), self.training
        training = replace(
            given,
            architecture="cvnn",
            epochs=given.epochs or STUDY_EPOCHS,
            partitions=given.partitions or (preset.partitions if preset else PAPER_PARTITIONS),
            transmissions=given.transmissions or (preset.transmissions if preset else 1),
        )
        devices = self.devices or (preset.devices if preset else None)
        return replace(self, training=training, devices=devices)


def part_of_grid(
    architectures: list[str], inputs: list[str], ablations: list[str]
) -> tuple[Variant, ...]:
    """The cells that match. An empty list matches all."""
    choices = (
        (architectures, PAPER_ARCHITECTURES),
        (inputs, INPUTS),
        (ablations, (NO_ABLATION, *ABLATIONS)),
    )
    for chosen, known in choices:
        if strays := [name for name in chosen if name not in known]:
            raise RfclassError(f"{strays[0]!r} is not in the grid; choose from {', '.join(known)}")
    networks, names, removed = (chosen or known for chosen, known in choices)
    cells = tuple(
        cell
        for cell in GRID
        if cell.architecture in networks
        and cell.input in names
        and (cell.ablation or NO_ABLATION) in removed
    )
    if not cells:
        raise RfclassError("no cell of the grid matches; ablations are of cvnn, on IQ and RT")
    return cells
