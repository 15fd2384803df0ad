"""Run what is left of a study, and report all of it."""

import logging
from dataclasses import replace
from pathlib import Path

from ... import files
from ...models.engines.pytorch import usable_device
from ...models.variants import Variant
from ...pipeline.cluster import completed, dask_client
from ..labelled import evenly, find_training_set
from ..outputs import PAGE, RESULTS, STUDY_TABLE, SUMMARY
from ..progress import tracked
from ..recipe import recipe_for
from .config import StudyConfig
from .job import PROTOCOL, SHUFFLED, SHUFFLED_NOISE, Job, run_job
from .report import write_study
from .results import Results
from .splits import StudyData, cut_splits
from .store import Store

log = logging.getLogger(__name__)


def study(directory: str | Path, output: str | Path, config: StudyConfig | None = None) -> Results:
    config, folder = (config or StudyConfig()).settled(), Path(output).expanduser()
    files.make_folder(folder)
    for name, kind in (PAGE, files.PAGE), (RESULTS, STUDY_TABLE), (SUMMARY, STUDY_TABLE):
        files.check_output(folder / name, kind)
    if not config.scheduler:
        usable_device(config.training.device)
    data = cut_splits(find_training_set(directory, config.training), config)
    settings = _settings(data, config)
    store = Store(folder, settings)
    splits = evenly(data.splits, config.splits or len(data.splits))
    procedures = (PROTOCOL, SHUFFLED, SHUFFLED_NOISE) if config.shuffled else (PROTOCOL,)
    jobs = [
        Job(split, variant, procedure, config.training)
        for split in splits
        for variant in config.variants
        for procedure in procedures
    ]
    _run_the_rest(jobs, store, config)

    accuracies: dict[Variant, dict[str, list[float]]] = {cell: {} for cell in config.variants}
    for job in jobs:
        for test_set, accuracy in store[job.name].items():
            accuracies[job.variant].setdefault(test_set, []).append(accuracy)
    results = Results(replace(data, splits=splits), len(data.splits), settings, accuracies)
    write_study(results, folder)
    return results


def _run_the_rest(jobs: list[Job], store: Store, config: StudyConfig) -> None:
    left = [job for job in jobs if job.name not in store]
    log.info("%d of %d trainings are already done", len(jobs) - len(left), len(jobs))
    if left:
        with dask_client(config.scheduler, min(config.workers, len(left))) as client:
            results = completed(client, run_job, left)
            for number, accuracies in tracked(results, "Training", len(left)):
                store[left[number].name] = accuracies


def _settings(data: StudyData, config: StudyConfig) -> dict[str, object]:
    """All that a finished training depends on. More cells or splits may be added later."""
    names = ("partitions", "transmissions", "split", "seed", "random_phase")
    recipe = recipe_for("cvnn", len(data.labels), config.training)
    return (
        {name: getattr(config.training, name) for name in names}
        | {name: getattr(recipe, name) for name in ("epochs", "batch_size", "learning_rate")}
        | {"labels": list(data.labels), "signal": data.digest()}
    )
