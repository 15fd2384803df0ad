"""The eWINE project's sub-GHz CNN, on 2x500 snapshots."""

from torch import Tensor, nn

from ..errors import RfclassError
from .variants import EWINE_WINDOW

DROPOUT = 0.6
LOST_TO_FILTERS = 4  # two unpadded convolutions of 3 taps


class EwineNetwork(nn.Module):
    """It gives scores before the softmax, as every window network here does."""

    def __init__(self, classes: int, window: int = EWINE_WINDOW) -> None:
        super().__init__()
        if window <= LOST_TO_FILTERS:
            raise RfclassError(f"a window of {window} is too short; use {EWINE_WINDOW}")
        self.layers = nn.Sequential(
            nn.Conv1d(2, 64, 3),  # their 2x3 kernel spans both rows
            nn.ReLU(inplace=True),
            nn.Dropout(DROPOUT),
            nn.Conv1d(64, 16, 3),
            nn.ReLU(inplace=True),
            nn.Dropout(DROPOUT),
            nn.Flatten(),
            nn.Linear(16 * (window - LOST_TO_FILTERS), 500),
            nn.ReLU(inplace=True),
            nn.Dropout(DROPOUT),
            nn.Linear(500, classes),
        )

    def forward(self, snapshots: Tensor) -> Tensor:
        """[batch, 2, window] -> [batch, classes]. Each snapshot is scaled to -1..1 first."""
        peak = snapshots.abs().amax((1, 2), keepdim=True)
        return self.layers(snapshots / peak.clamp(min=1e-30))
