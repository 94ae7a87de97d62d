# /// script
# dependencies = ["matplotlib==3.11.2"]
# ///
"""`chart.py RESULTS IMAGE` draws the Kafka and audit comparisons."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

# Benchmark, column of its first table, title.
PANELS = [
    ("kafka", "Events/s", "Kafka to final scores on one core, events a second (longer is faster)"),
    ("audit", "Wall, s", "Audit of a million-row CSV on one core, seconds (shorter is faster)"),
]
OURS, OTHERS = "#1b6ca8", "#aeb6bf"

results = json.loads(Path(sys.argv[1]).read_text())["benchmarks"]
panels = [(results[name]["tables"][0], *rest) for name, *rest in PANELS if "tables" in results.get(name, {})]
heights = [len(table) for table, _, _ in panels]
if panels:
    figure = Figure(figsize=(8.5, 0.33 * sum(heights) + 0.55 * len(panels)), layout="constrained")
    grid = figure.subplots(len(panels), height_ratios=heights, squeeze=False)
    for axes, (table, column, title) in zip(grid[:, 0], panels, strict=True):
        values, names = zip(*sorted((row[column], next(iter(row.values()))) for row in table), strict=True)
        colours = [OURS if "scorer" in name else OTHERS for name in names]
        labels = [f"{float(f'{value:.3g}'):,g}" for value in values]
        axes.bar_label(axes.barh(names, values, color=colours), labels, padding=4)
        axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
        axes.set(xticks=[], xmargin=0.1)
        axes.tick_params(left=False)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(sys.argv[2], dpi=110, metadata={"Software": None})
