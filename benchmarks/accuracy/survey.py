"""The figures of docs/survey.md: two-hour sites with known truth, simulated as events.

python -m benchmarks.accuracy.survey
"""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from gnuradio.rfclass.survey.limits import Region
from gnuradio.rfclass.survey.report import report_of
from gnuradio.rfclass.survey.site import open_site
from gnuradio.rfclass.survey.survey import Survey
from tests.support import site

SEEDS, SECONDS = 30, 7200


def surveyed(run: list) -> Survey:
    with (
        tempfile.TemporaryDirectory() as folder,
        open_site([site.stored(Path(folder) / "site.db", run)]) as opened,
    ):
        return Survey(opened, Region.named("eu868"))


def main() -> None:
    before = surveyed(site.events(site.transmissions(site.RESIDENTS, SECONDS, SEEDS), SECONDS))
    for lost in (0.0, 0.1):
        errors, exact, named = [], 0, 0
        for seed in range(SEEDS):
            sent = site.transmissions([*site.RESIDENTS, site.NEWCOMER], SECONDS, seed)
            run = site.events(sent, SECONDS, site.DAY_TWO, lost=lost, seed=seed)
            report = report_of(surveyed(run), before)
            counts = Counter(frequency for *_, frequency in sent)
            for channel, frequency in zip(report["channels"], sorted(counts), strict=True):
                truth = site.true_duty_cycle(sent, frequency, SECONDS)
                errors.append(abs(channel["duty_cycle"] / truth - 1))
                exact += channel["count"] == counts[frequency]
            bands = report["region"]["sub_bands"]
            over = [d["name"] for band in bands for d in band["devices"] if "over" in d["verdict"]]
            new = [device["name"] for device in report["devices"] if device["new"]]
            named += (over, new) == (["tracker"], ["intruder"])
        print(
            f"{lost:.0%} lost: {exact} of {len(errors)} counts exact; duty cycles off by "
            f"{np.median(errors):.2%} (median) and {max(errors):.2%} (worst), "
            f"{np.sum(np.array(errors) <= 0.05)} within 5%; "
            f"the offender, the newcomer and no one else in {named} of {SEEDS}"
        )


if __name__ == "__main__":
    main()
