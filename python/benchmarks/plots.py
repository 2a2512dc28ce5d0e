"""The plots of docs/performance.md."""

from __future__ import annotations

from measure import DOCS


def bars(name: str, title: str, values: dict[str, float]) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    labels = sorted(values, key=values.__getitem__, reverse=True)
    figure = Figure((7.5, 0.4 * len(labels) + 0.6), layout="constrained")
    axes = figure.subplots()
    colours = ["#1f6feb" if label == "cocopack" else "#9aa4af" for label in labels]
    drawn = axes.barh(labels, [values[label] for label in labels], color=colours)
    axes.bar_label(drawn, [f"{values[k]:,.{int(values[k] < 100)}f}" for k in labels], padding=4)
    axes.set_title(title, loc="left")
    axes.margins(x=0.12)
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    (DOCS / "plots").mkdir(exist_ok=True)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
        figure.savefig(DOCS / f"plots/{name}.svg", metadata={"Date": None, "Creator": None})
