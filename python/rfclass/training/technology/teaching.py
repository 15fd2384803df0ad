"""`teach`: add kinds of signal to a technology model, or remove them."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...errors import RfclassError
from ...files import MODEL, check_output, locked
from ...models.card import UNKNOWN, Card
from ...models.file import Model, ModelSource, load_model, save_model
from ...models.technology import TECHNOLOGY, with_protocols, with_settings
from ...pipeline.kinds import Kind, kinds_in
from ...pipeline.technology_judge import protocols_of
from ...protocol_file import SUFFIX, read_protocol_file, rows_in
from ...protocols.blind import Signature
from ...recordings import Labelled, find_labelled
from ...recordings.datasets.finding import survey
from ...text import printable
from .examples import Heard, examples_among, heard_in, warn_of_twins, words_for

log = logging.getLogger(__name__)


def teach(
    directory: str | Path | None,
    output: str | Path,
    model: ModelSource = None,
    *,
    remove: Sequence[str] = (),
    rate: float | None = None,
    frequency: float | None = None,
    format: str | None = None,
) -> Model:
    """Save and return `model`, less the kinds to `remove`, with a kind for each folder.

    A folder with the name of a taught kind adds examples to it. Protocol files in `directory`
    are taken in too. With no `model`, the shipped one is extended.
    """
    if directory is None and not remove:
        raise RfclassError("nothing to do; give a folder of kinds to add, or --remove")
    output = Path(output).expanduser()
    check_output(output, MODEL)
    labelled, texts = (
        _lessons(Path(directory).expanduser(), rate, frequency, format) if directory else ([], [])
    )
    with locked(output):
        base = load_model(model)
        if base.card.architecture != TECHNOLOGY:
            raise RfclassError(
                f"{base.path or base.card.name}: it is not a technology model; omit --model, or "
                "add devices to it with `rfclass enroll`"
            )
        base = replace(base, card=with_protocols(_without(base.card, remove), texts))
        kinds = kinds_in(base.card)
        taught = _kinds_from(labelled, base, kinds)
        if labelled and not taught and not texts:
            raise RfclassError(f"{directory}: it holds no new kind; record one that is `unknown`")
        if taught:
            warn_of_twins(kinds | taught, list(taught))
        stored = {label: kind.to_json() for label, kind in (kinds | taught).items()}
        card = replace(with_settings(base.card, kinds=stored), name=output.stem)
        _warn_of_lost_kinds(output, [*card.labels, *remove])
        save_model(output, Model(card, base.weights))
    return load_model(output)


def _lessons(
    directory: Path, rate: float | None, frequency: float | None, format: str | None
) -> tuple[list[Labelled], list[str]]:
    texts = [read_protocol_file(file) for file in sorted(directory.glob(f"[!.]*{SUFFIX}"))]
    if texts and not survey(directory, rate=rate, frequency=frequency, format=format).labelled:
        return [], texts
    return find_labelled(directory, rate=rate, frequency=frequency, format=format), texts


def _without(card: Card, labels: Sequence[str]) -> Card:
    """A protocol file goes once all its labels do."""
    kinds, texts = card.settings.get("kinds", {}), card.settings.get("protocols", [])
    kept = [text for text in texts if not all(row.label in labels for row in rows_in(text))]
    rows = {text: [row.label for row in rows_in(text)] for text in texts}
    for label in labels:
        if sharing := next((rows[text] for text in kept if label in rows[text]), None):
            raise RfclassError(
                f"{label!r} is one of a protocol file's; remove {', '.join(sharing)}"
            )
        if label not in kinds and not any(label in each for each in rows.values()):
            raise RfclassError(
                f"{card.name} was not taught {label!r}; "
                + (f"its kinds are {', '.join(kinds)}" if kinds else "give the model with --model")
            )
    left = {label: kind for label, kind in kinds.items() if label not in labels}
    return with_settings(card, kinds=left, protocols=kept)


def _kinds_from(labelled: list[Labelled], base: Model, known: dict[str, Kind]) -> dict[str, Kind]:
    kinds = {}
    for label, heard in heard_in(labelled, protocols_of(base)).items() if labelled else ():
        if examples := _examples(label, heard, base.card):
            kinds[label] = Kind.of([*(known[label].examples if label in known else ()), *examples])
            count = f"{len(examples)} transmission{'s' * (len(examples) > 1)}"
            log.info("%s: %s, from %s", printable(label), words_for(examples[0]), count)
    return kinds


def _examples(label: str, heard: list[Heard], card: Card) -> list[Signature]:
    """What the table names keeps that name, so it is no example of anything."""
    named = [each for each in heard if each.signature.protocol and card.settings.get("table")]
    usable = [each for each in heard if each not in named and each.signature.describable]
    if named and not any(each.signature.timed for each in usable):
        log.warning(
            "%s: left out, as it holds only %s, which has its label already; to tell devices "
            "apart, use `rfclass train`",
            *(printable(label), named[0].signature.protocol),
        )
        return []
    if not usable and label != UNKNOWN:
        cause = (
            "no transmission has a modulation that can be told"
            if heard
            else "no transmission found"
        )
        raise RfclassError(
            f"{label}: {cause} in its recordings; record whole transmissions with the transmitter "
            "nearer, check --rate, or take the folder away"
        )
    return examples_among(usable, label)


def _warn_of_lost_kinds(output: Path, kept: Sequence[str]) -> None:
    try:
        lost = [
            each for each in load_model(output).card.settings.get("kinds", ()) if each not in kept
        ]
    except RfclassError:
        return
    if lost:
        log.warning(
            "%s no longer has %s; to keep a model's kinds, give it with --model",
            *(printable(str(output)), printable(", ".join(lost))),
        )
