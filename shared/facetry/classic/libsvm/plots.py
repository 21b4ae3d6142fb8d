"""Pictures of the grid search and of the sample-size experiment."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from facetry.classic.libsvm.procedure import SizeResult
from facetry.classic.libsvm.search import Found


def plot_grid(found: Found, path: Path) -> None:
    """Contours of accuracy, or a curve where only C or only gamma was searched."""
    figure = Figure(figsize=(7, 5))
    axes = figure.subplots()
    costs, gammas, accuracies = np.transpose(found.points)
    percent, best = 100 * accuracies, accuracies.argmax()
    if np.ptp(costs) and np.ptp(gammas):
        # The levels crowd towards the best, since that is where the choice is made.
        levels = percent[best] - np.array([16, 8, 4, 2, 1, 0.5, 0.25, -0.01])
        colours = ["#f7fbff", "#deebf7", "#c6dbef", "#9ecae1", "#6baed6", "#4292c6", "#2171b5"]
        contours = axes.tricontourf(
            costs, gammas, percent, levels=levels, colors=[*colours, "#084594"], extend="min"
        )
        figure.colorbar(contours, label="cross-validated accuracy, %", format="%.1f")
        axes.plot(costs, gammas, ".", color="grey", markersize=3)
        axes.set(xlabel="log₂ C", ylabel="log₂ γ")
        winner = costs[best], gammas[best]
    else:
        varied, name = (gammas, "log₂ γ") if np.ptp(gammas) else (costs, "log₂ C")
        axes.plot(varied, percent, "o-")
        axes.set(xlabel=name, ylabel="cross-validated accuracy, %")
        winner = varied[best], percent[best]
    axes.plot(*winner, "*", color="darkorange", markersize=16, clip_on=False)
    gamma = f", γ = {found.settings.gamma:g}" if found.settings.gamma else ""
    axes.set_title(f"C = {found.settings.cost:g}{gamma}: {found.accuracy:.2%}")
    figure.savefig(path)


def plot_sizes(results: Sequence[SizeResult], path: Path) -> None:
    figure = Figure(figsize=(7, 5))
    axes = figure.subplots()
    table = np.transpose(sorted(results))
    for name, (means, spreads) in (("training", table[1:3]), ("test", table[3:5])):
        axes.errorbar(table[0], 100 * means, 100 * spreads, fmt="o-", capsize=4, label=name)
    axes.set(xlabel="training rows", ylabel="accuracy, % (mean and standard deviation)")
    axes.legend()
    figure.savefig(path)
