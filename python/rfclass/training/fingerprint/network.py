"""The TorchScript part of a fingerprint model's file."""

import torch

from ...models.file import Model
from ...models.fingerprint_file import galleries_of


class Distances(torch.nn.Module):
    """From measured features [batch, feature] to each device's squared distance, in errors.

    It lets plain torch rank the devices of the model's first kind. We run `Gallery` instead.
    """

    centres: torch.Tensor
    variance: torch.Tensor

    def __init__(self, model: Model) -> None:
        super().__init__()
        gallery = next(iter(galleries_of(model).values()))
        variance = 2 * gallery.day + gallery.packet + gallery.uncertainty
        self.register_buffer("centres", torch.tensor(gallery.centres))
        self.register_buffer("variance", torch.tensor(variance))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return ((features.unsqueeze(1) - self.centres) ** 2 / self.variance).nansum(dim=2)
