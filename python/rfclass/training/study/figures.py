"""The counterparts of the paper's Figures 4 to 9, each beside the same on unseen signal."""

from collections.abc import Iterator
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...models.variants import PAPER_ARCHITECTURES, Variant
from .job import PROTOCOL, UNSEEN
from .results import Results

NETWORK_NAMES = {"cvnn": "CVNN", "rvnn": "RVNN", "rvnn-mixed": "mixing control"}
PANELS = {PROTOCOL: "The paper's protocol", UNSEEN: "Unseen signal"}
GROUP_WIDTH = 0.8

Bars = dict[str, dict[str, Variant]]  # by group, then by colour


@dataclass(frozen=True)
class Chart:
    title: str
    bars: Bars


def _by_input(*inputs: str) -> Bars:
    return {
        NETWORK_NAMES[network]: {name: Variant(network, name) for name in inputs}
        for network in PAPER_ARCHITECTURES
    }


def _by_ablation(name: str) -> Bars:
    return {"no ablation": {"whole CVNN": Variant("cvnn", name)}} | {
        part: {layer: Variant("cvnn", name, f"{layer}_{part}") for layer in ("L1", "L2", "L12")}
        for part in ("O_IM", "C_IM", "O_RE", "C_RE")
    }


CHARTS = (
    Chart("Figure 4: the networks, on IQ", _by_input("IQ")),
    Chart("Figure 5: I, Q and IQ", _by_input("I", "Q", "IQ")),
    Chart("Figure 6: IQ and RT", _by_input("IQ", "RT")),
    Chart("Figure 7: R, T and RT", _by_input("R", "T", "RT")),
    Chart("Figure 8: ablations of the CVNN, on IQ", _by_ablation("IQ")),
    Chart("Figure 9: ablations of the CVNN, on RT", _by_ablation("RT")),
)


def figures(results: Results) -> Iterator[tuple[str, Figure]]:
    """Each chart that has a bar in the part of the grid that was run."""
    for chart in CHARTS:
        cells = [cell for group in chart.bars.values() for cell in group.values()]
        if any(cell in results.accuracies for cell in cells):
            figure = Figure((10, 3.4), layout="constrained")
            panels = figure.subplots(1, len(PANELS), sharey=True)
            for axes, (test_set, title) in zip(panels, PANELS.items(), strict=True):
                _draw(axes, chart.bars, results, test_set)
                axes.set_title(title)
            panels[0].set_ylabel("accuracy by window, %")
            panels[0].set_ylim(0, min(panels[0].get_ylim()[1], 100))
            panels[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
            yield chart.title, figure


def _draw(axes: Axes, bars: Bars, results: Results, test_set: str) -> None:
    width = GROUP_WIDTH / max(map(len, bars.values()))
    colours: dict[str, str] = {}
    for centre, group in enumerate(bars.values()):
        for index, (name, cell) in enumerate(group.items()):
            if cell in results.accuracies:
                estimate = results.estimate(cell, test_set)
                axes.bar(
                    centre + (index - (len(group) - 1) / 2) * width,
                    100 * estimate.mean,
                    width,
                    yerr=estimate.margin and 100 * estimate.margin,
                    label=None if name in colours else name,
                    color=colours.setdefault(name, f"C{len(colours)}"),
                    error_kw={"linewidth": 1, "capsize": 2},
                )
    axes.axhline(100 * results.chance, color="black", linestyle=":", label="chance")
    axes.set_xticks(range(len(bars)), list(bars))
    axes.set_xlim(-0.5, len(bars) - 0.5)
