"""What every picture shares: one palette, one style, and a PNG that carries its own description."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay distinct with every common kind of colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
BLUE, ORANGE, GREEN, PINK, SKY, RED = PALETTE[:6]
INK, MUTED, PALE = "#1F2933", "#5B6672", "#D5DAE0"
DPI, SCREEN_DPI = 160, 96
MARGIN = 0.12  # inches

STYLE: Any = {
    "font.size": 9,
    "text.parse_math": False,  # or "$65 to $80" would be set as a formula
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.titlesize": 10,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "grid.color": "#E8EBEE",
    "xtick.color": MUTED,
    "ytick.left": False,
    "ytick.color": INK,
    "legend.frameon": False,
}


@dataclass(frozen=True, repr=False)
class Picture:
    """A PNG for a notebook. Its text form is its alt text, which is the same on every replay."""

    png: bytes
    alt: str
    width: int  # in screen pixels

    @classmethod
    def of(cls, figure: "Figure", alt: str) -> "Picture":
        full = io.BytesIO()
        figure.set_dpi(DPI)
        # "tight" draws the figure twice, which only a layout engine needs.
        crop: Any = "tight" if figure.get_layout_engine() else figure.get_tightbbox().padded(MARGIN)
        # Opaque white, so that dark text stays legible in a dark theme.
        # A TIFF, because it is read straight back and compressing it would be wasted.
        figure.savefig(full, format="tiff", dpi=DPI, facecolor="white", bbox_inches=crop, pad_inches=MARGIN)
        return cls.of_image(Image.open(full).convert("RGB"), alt)

    @classmethod
    def of_image(cls, image: Image.Image, alt: str) -> "Picture":
        small = io.BytesIO()
        # Saved notebooks hold their pictures, and a palette makes them a third of the size.
        image.quantize(128, Image.Quantize.MAXCOVERAGE).save(small, format="png")
        return cls(small.getvalue(), alt, image.width * SCREEN_DPI // DPI)

    def save(self, path: str | Path) -> None:
        Path(path).write_bytes(self.png)

    def __repr__(self) -> str:
        return self.alt

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        data = {"image/png": base64.b64encode(self.png).decode(), "text/plain": self.alt}
        return data, {"image/png": {"width": self.width, "alt": self.alt}}


@contextmanager
def canvas(width: float, height: float) -> Iterator["Figure"]:
    """A figure of this many inches in the course's style. Call `Picture.of` inside the block."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", STYLE]):
        yield Figure(figsize=(width, height))


def shorten(text: str, width: int) -> str:
    """One line of at most `width` characters."""
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"
