"""A DataFrame that shows its text as text. Import this only where needed, as pandas is slow to load."""

from typing import Any

import pandas as pd

from switchboard.ui.text import Card

LOOK: dict[str, Any] = {"na_rep": "unknown", "max_rows": 60}


class Table(pd.DataFrame):
    """Dollar signs do not start a formula, small costs are written out, and a missing number is "unknown"."""

    @property
    def _constructor(self) -> type["Table"]:
        return Table

    def __repr__(self) -> str:
        return str(self.to_string(float_format=_number, **LOOK))

    def _repr_html_(self) -> str:
        html = self.to_html(float_format=_number, border=0, **LOOK).replace("$", "<span>$</span>")
        return Card(html, "")._repr_html_()


def _number(value: float) -> str:
    return f"{value:,.6f}".rstrip("0").rstrip(".")
