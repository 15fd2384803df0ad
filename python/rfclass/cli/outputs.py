"""Open the outputs that the shared options ask for."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import RfclassError
from ..outputs import Output, Outputs, Queued
from ..outputs.sigmf import IsolatedSaver, Saver
from .options import QUOTA_MB


class ChosenOutputs(Outputs):
    """With `live`, `add` never waits and never raises, and `close` returns within seconds."""

    def __init__(
        self,
        store: Path | None = None,
        mqtt: str | None = None,
        save: Path | None = None,
        save_label: Sequence[str] | None = None,
        save_isolated: bool = False,
        quota: float = QUOTA_MB,
        *,
        live: bool,
    ) -> None:
        super().__init__()
        if (save_label or save_isolated) and not save:
            raise RfclassError("--save-label and --save-isolated need a folder; add --save DIR")
        self._live = live
        self.keep_signals = save_isolated  # for `Options`
        self.saver: Saver | None = None  # of the whole band: give it to whoever has the samples
        if save and save_isolated:
            self._on_disk(IsolatedSaver(save, save_label or [], int(quota * 1e6)), save)
        elif save:
            self.saver = Saver(save, save_label or [], int(quota * 1e6))

    def _on_disk(self, output: Output, path: Path) -> None:
        self.outputs.append(Queued(output, str(path)) if self._live else output)
