"""Bar charts in the course's one style."""

import math
from collections.abc import Mapping
from typing import Any

from switchboard.errors import SwitchboardError
from switchboard.ui.pictures import INK, PALETTE, Picture, canvas, shorten

BACKING = {"fc": "white", "lw": 0, "pad": 0.5}  # keeps grid lines out of a bar's number

Table = dict[str, dict[str, Any]]  # category, then series


def bar_chart(
    values: Any, *, label: str, title: str = "", intervals: Any = None, percent: bool = False, alt: str = ""
) -> Picture:
    """Horizontal bars for `{category: number}`, or grouped ones for `{category: {series: number}}`.

    A pandas Series or DataFrame will do too. `label` names the axis. `intervals` has the same shape with
    `(low, high)` for numbers. `percent` shows shares from 0 to 1 as percentages. None is shown as "n/a".
    """
    return bar_panels(
        {label: values},
        title=title,
        intervals={label: intervals},
        percent=[label] if percent else [],
        alt=alt,
    )


def bar_panels(
    panels: Mapping[str, Any],
    *,
    title: str = "",
    intervals: Mapping[str, Any] | None = None,
    percent: list[str] | tuple[str, ...] = (),
    alt: str = "",
) -> Picture:
    """Bar charts side by side over the same categories: `{axis label: values}`.

    `intervals` is keyed by axis label too, and `percent` lists the labels of the panels that hold shares.
    """
    tables = {label: _table(values) for label, values in panels.items()}
    ranges = {label: _table((intervals or {}).get(label)) for label in panels}
    categories = list(dict.fromkeys(category for table in tables.values() for category in table))
    series = list(dict.fromkeys(name for table in tables.values() for row in table.values() for name in row))
    if not series:
        raise SwitchboardError("There is nothing to chart: give at least one value.")
    if len(series) > len(PALETTE):
        raise SwitchboardError(
            f"A chart has {len(PALETTE)} colours, not {len(series)}: split it into panels."
        )

    height = max(0.75, len(categories) * (0.2 * len(series) + 0.14))
    with canvas(4.8 if len(panels) == 1 else min(2.7 * len(panels), 7.6), height) as figure:
        grid = {"left": 0, "right": 1, "bottom": 0, "top": 1, "wspace": 0.12}
        row = figure.subplots(1, len(panels), sharey=True, squeeze=False, gridspec_kw=grid)[0]
        lines = [f"Bar chart: {title}" if title else "Bar chart"]
        for axes, label in zip(row, panels, strict=True):
            shown = _panel(axes, tables[label], ranges[label], categories, series, label in percent)
            axes.set_xlabel(label)
            lines += [f"{label}:", *(f"  {line}" for line in shown)]
        row[0].set_yticks(range(len(categories)), [shorten(category, 40) for category in categories])
        row[0].set_ylim(len(categories) - 0.45, -0.55)
        if grouped := series != [""]:
            _legend(row[0], series)
        row[0].set_title(title, loc="left", weight="bold", pad=8 + grouped * 15 * math.ceil(len(series) / 4))
        return Picture.of(figure, alt or "\n".join(lines))


def _table(values: Any) -> Table:
    if values is None:
        return {}
    if hasattr(values, "columns"):
        values = values.to_dict("index")
    if not hasattr(values, "items"):
        raise SwitchboardError(
            'A chart needs a name for each value: write them like {"billing": 3, "plans": 1}.'
        )
    return {
        str(category): {str(name): cell for name, cell in row.items()} if hasattr(row, "items") else {"": row}
        for category, row in values.items()
    }


def _panel(
    axes: Any, table: Table, ranges: Table, categories: list[str], series: list[str], percent: bool
) -> list[str]:
    """Draw one panel, and return what it shows in words."""
    thickness = min(0.62, 0.8 / len(series))
    lines, extent = [], [0.0, 1.0 if percent else 0.0]
    for category, cells in table.items():
        for name, value in cells.items():
            y = categories.index(category) + thickness * (series.index(name) - (len(series) - 1) / 2)
            text, reach = _number(value, percent), 0.0
            lines.append(f"{category}{', ' if name else ''}{name}: {text}")
            if text != "n/a":
                axes.barh(y, value, thickness * 0.92, color=PALETTE[series.index(name)])
                ends = [value]
                if interval := ranges.get(category, {}).get(name):
                    low, high = interval
                    for colour, width in (("white", 2.4), (INK, 1)):  # or it would be lost on a dark bar
                        ends_marked = {"marker": "|", "markersize": 4 + width, "mew": width, "clip_on": False}
                        axes.plot([low, high], [y, y], color=colour, lw=width, **ends_marked)
                    lines[-1] += f" ({_number(low, percent)} to {_number(high, percent)})"
                    ends += [end for end in interval if math.isfinite(end)]
                extent += ends
                reach = max(0.0, *ends)
            axes.annotate(
                text,
                (reach, y),
                xytext=(4, 0),
                textcoords="offset points",
                va="center",
                size=8.5,
                bbox=BACKING,
            )
    least, most = min(extent), max(extent)
    axes.set_xlim(least, most + ((most - least) or 1) * 0.22)  # room for the longest bar's number
    axes.locator_params(axis="x", nbins=5, integer=all(float(end).is_integer() for end in extent))
    if percent and least == 0 and most == 1:
        axes.set_xticks([0, 0.25, 0.5, 0.75, 1])
    axes.xaxis.set_major_formatter(lambda tick, _: _number(tick, percent))
    axes.grid(axis="x")
    return lines


def _legend(axes: Any, series: list[str]) -> None:
    from matplotlib.patches import Patch

    keys = [Patch(color=colour) for colour in PALETTE[: len(series)]]
    axes.legend(
        keys, series, loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0, handlelength=1
    )


def _number(value: float | None, percent: bool) -> str:
    try:
        if value is None or not math.isfinite(value):
            return "n/a"
    except TypeError:
        raise SwitchboardError(f"A bar cannot be {value!r} long: give a number, or None.") from None
    if percent:
        return f"{value:.0%}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
