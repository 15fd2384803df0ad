"""Open the outputs that the shared options ask for."""

import socket
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import RfclassError
from ..outputs import Output, Outputs, Queued
from ..outputs.sigmf import IsolatedSaver, Saver
from .options import QUOTA_MB

if TYPE_CHECKING:
    from ..outputs import sqlite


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
        self.store: sqlite.Store | None = None
        self._files: IsolatedSaver | None = None
        if mqtt:
            from ..outputs.mqtt import MqttPublisher

            files = None if live else f"{socket.gethostname()}-files"
            self._open(MqttPublisher(mqtt, files), "MQTT")
        if save and save_isolated:
            self._files = IsolatedSaver(save, save_label or [], int(quota * 1e6))
            self._open(self._files, str(save))
        elif save:
            self.saver = Saver(save, save_label or [], int(quota * 1e6), live)
            self._files = self.saver.files
        if store:
            from ..outputs.sqlite import Store

            self.store = Store(store)
            self._open(self.store, str(store))

    def set_serial(self, serial: str | None) -> None:
        """Of the radio, for the saved recordings."""
        if self._files:
            self._files.serial = serial

    @property
    def unsaved(self) -> int:
        return self._files.unsaved if self._files else 0

    def close(self) -> None:
        super().close()
        if self.saver:
            self.saver.close()

    def _open(self, output: Output, name: str) -> None:
        self.outputs.append(Queued(output, name) if self._live else output)
