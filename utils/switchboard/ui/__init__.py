"""Drawings, charts and widgets for notebooks. Matplotlib and pandas load on first use."""

from switchboard.ui.charts import bar_chart, bar_panels
from switchboard.ui.graphs import draw
from switchboard.ui.pictures import PALETTE, Picture
from switchboard.ui.traces import show_run, show_timeline, show_tree
from switchboard.ui.usage import usage_table

__all__ = [
    "PALETTE",
    "Picture",
    "bar_chart",
    "bar_panels",
    "draw",
    "show_run",
    "show_timeline",
    "show_tree",
    "usage_table",
]
