"""Lines, boxes and words on a Pillow image, for a picture with no axes. Matplotlib takes half a second to load."""

import math
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from PIL import Image, ImageColor, ImageDraw, ImageFont

from switchboard.ui.pictures import DPI, INK, MARGIN, Picture

FINER = 2  # Pillow's lines are jagged, so they are drawn this much too large and then shrunk
PIXELS = FINER * DPI / 72  # to a point
DASH, GAP = 3.8, 2.4
STEP = 0.4  # between two points of a curve, at most

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, top, right, bottom


class Sketch:
    """All lengths are in points, and y grows downwards."""

    def __init__(self, bounds: Box) -> None:
        left, top, right, bottom = bounds
        self.origin = (left - 72 * MARGIN, top - 72 * MARGIN)
        width, height = self._pixel((right + 72 * MARGIN, bottom + 72 * MARGIN))
        self.image = Image.new("RGB", (round(width), round(height)), "white")
        self.pen = ImageDraw.Draw(self.image)

    def _pixel(self, point: Point) -> Point:
        return (point[0] - self.origin[0]) * PIXELS, (point[1] - self.origin[1]) * PIXELS

    def line(self, points: Sequence[Point], colour: str, dashed: bool = False) -> None:
        strokes, travelled = [[self._pixel(points[0])]], 0.0
        for start, end in pairwise(points):
            travelled += math.dist(start, end)
            if dashed and travelled % (DASH + GAP) > DASH:
                strokes.append([])
            else:
                strokes[-1].append(self._pixel(end))
        for stroke in filter(None, strokes):
            # With every point, the pieces would be too short for Pillow to tell their direction.
            self.pen.line([*stroke[::5], stroke[-1]], colour, round(1.1 * PIXELS), joint="curve")

    def polygon(self, points: Sequence[Point], colour: str) -> None:
        self.pen.polygon([self._pixel(point) for point in points], colour)

    def box(self, bounds: Box, radius: float, fill: str, outline: str) -> None:
        corners = (self._pixel(bounds[:2]), self._pixel(bounds[2:]))
        self.pen.rounded_rectangle(corners, radius * PIXELS, fill, outline, round(1.2 * PIXELS))

    def text(
        self,
        centre: Point,
        words: str,
        size: float,
        colour: str = INK,
        bold: bool = False,
        backed: bool = False,
    ) -> None:
        """With `backed`, on white, which hides the lines behind it."""
        at, font = self._pixel(centre), _font(size, bold)
        if backed:
            left, top, right, bottom = self.pen.textbbox(at, words, font, "mm")
            self.pen.rectangle((left - PIXELS, top - PIXELS, right + PIXELS, bottom + PIXELS), "white")
        self.pen.text(at, words, colour, font, "mm")

    def picture(self, alt: str) -> Picture:
        return Picture.of_image(self.image.reduce(FINER), alt)


def tint(colour: str) -> str:
    return "#" + bytes(round(255 - 0.12 * (255 - part)) for part in ImageColor.getrgb(colour)).hex()


def text_width(words: str, size: float) -> float:
    return _font(size, False).getlength(words) / PIXELS


def bezier(controls: Sequence[Point]) -> list[Point]:
    """Points close together along one cubic Bézier curve."""
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = controls
    steps = 1 + int(1.5 * sum(math.dist(*pair) for pair in pairwise(controls)) / STEP)
    points = []
    for t in (step / steps for step in range(steps + 1)):
        a, b, c, d = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3
        points.append((a * x0 + b * x1 + c * x2 + d * x3, a * y0 + b * y1 + c * y2 + d * y3))
    return points


@cache
def _font(size: float, bold: bool) -> ImageFont.FreeTypeFont:
    """The charts' font, found without importing matplotlib."""
    matplotlib = find_spec("matplotlib")
    assert matplotlib and matplotlib.origin
    fonts = Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf"
    return ImageFont.truetype(fonts / f"DejaVuSans{'-Bold' * bold}.ttf", size * PIXELS)
