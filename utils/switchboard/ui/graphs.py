"""Draws a graph as a PNG, offline. LangGraph's own picture comes from a remote service."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from switchboard.errors import SwitchboardError
from switchboard.ui.layout import Edge, Layout, arrange
from switchboard.ui.pictures import INK, MUTED, PALETTE, Picture, shorten
from switchboard.ui.sketch import Point, Sketch, bezier, text_width, tint

# Lengths are in points.
HEIGHT, PORT_GAP = 26.0, 9.0
FONT, SMALL, CAPTION = 9.5, 7.5, 6.5
MAX_NODES = 80
TERMINALS = {"__start__": "START", "__end__": "END"}


class Label(NamedTuple):
    words: str
    at: Point  # its centre
    colour: str


def draw(graph: Any, xray: bool | int = False) -> Picture:
    """A picture of a compiled graph, with conditional edges dashed. `xray=True` opens up its subgraphs."""
    if not hasattr(graph, "get_graph"):
        raise SwitchboardError(f"A {type(graph).__name__} cannot be drawn: pass `builder.compile()`.")
    shape = graph.get_graph(xray=xray)
    if len(shape.nodes) > MAX_NODES:
        raise SwitchboardError(
            f"A drawing holds {MAX_NODES} nodes, not {len(shape.nodes)}: draw one subgraph."
        )
    names = {key: key if ":" in key else node.name for key, node in shape.nodes.items()}  # "subgraph:node"
    edges = {(edge.source, edge.target): edge for edge in shape.edges}
    between = [edge for edge in edges if edge[0] != edge[1]]
    widths = {key: _width(key, name, between) for key, name in names.items()}
    # A loop on one node needs room beside it.
    loops = {
        start: 36 + 9 * len(str(edge.data or "")[:24]) for (start, end), edge in edges.items() if start == end
    }
    layout = arrange({key: width + loops.get(key, 0) for key, width in widths.items()}, between)
    y = _row_heights(layout, labelled=any(edge.data for edge in edges.values()))
    ports = _ports(layout, widths)
    left = min(x - widths.get(str(stop), 0) / 2 for stop, x in layout.x.items())
    right = max(x + widths.get(str(stop), 0) / 2 for stop, x in layout.x.items())
    curves = {
        pair: _curve(pair, layout, ports, y)
        if pair in layout.routes
        else _loop(layout.x[pair[0]] + widths[pair[0]] / 2, y[layout.row[pair[0]]])
        for pair in edges
    }
    colours = {pair: PALETTE[0] if edge.conditional else MUTED for pair, edge in edges.items()}
    labels = [
        _label(shorten(str(edge.data), 24), curves[pair], colours[pair])
        for pair, edge in edges.items()
        if edge.data is not None
    ]
    if any(edge.conditional for edge in edges.values()):
        labels.append(Label("dashed: chosen at run time", ((left + right) / 2, y[-1] + HEIGHT), MUTED))
    xs = [left, right, *(x for points in curves.values() for x, _ in points)]
    xs += [label.at[0] + side * text_width(label.words, SMALL) / 2 for label in labels for side in (-1, 1)]
    bottom = max([y[-1] + HEIGHT / 2, *(label.at[1] + SMALL / 2 for label in labels)])

    sketch = Sketch((min(xs), -HEIGHT / 2, max(xs), bottom))
    for pair, edge in edges.items():
        _draw_edge(sketch, curves[pair], colours[pair], edge.conditional)
    for label in labels:
        sketch.text(label.at, label.words, SMALL, label.colour, backed=True)
    groups = list(dict.fromkeys(["", *(_parts(name)[0] for name in names.values())]))
    for key, name in names.items():
        colour = PALETTE[groups.index(_parts(name)[0]) % 6]
        _draw_node(sketch, name, (layout.x[key], y[layout.row[key]]), widths[key], colour)
    return sketch.picture(_describe(names, edges))


def _parts(name: str) -> tuple[str, str]:
    """The subgraph that a node is in, and its label."""
    group, _, label = name.rpartition(":")
    return group, TERMINALS.get(label, label)


def _lines(name: str) -> tuple[str, str]:
    """A small caption and the label under it. Middleware nodes are named `Class.hook`."""
    group, label = _parts(name)
    owner, _, label = label.rpartition(".")
    return " / ".join(filter(None, [group, owner])), label


def _width(key: str, name: str, edges: list[Edge]) -> float:
    caption, label = _lines(name)
    text = max(text_width(label, FONT), text_width(caption, CAPTION))
    return max(text + 22, 46, PORT_GAP * sum(key in edge for edge in edges))


def _row_heights(layout: Layout, labelled: bool) -> list[float]:
    """Rows stand further apart where edges travel far sideways, or the curves would run together."""
    reach = [0.0] * max(layout.row.values())
    for route in layout.routes.values():
        for top, bottom in pairwise(route):
            reach[layout.row[top]] = max(reach[layout.row[top]], abs(layout.x[top] - layout.x[bottom]))
    return list(accumulate((HEIGHT + 24 + 14 * labelled + min(far / 3.5, 70) for far in reach), initial=0.0))


def _ports(layout: Layout, widths: dict[str, float]) -> dict[tuple[Edge, Hashable], float]:
    """Where each edge meets each of its nodes: side by side, in the order in which they head off."""
    sides = defaultdict(list)
    for edge, route in layout.routes.items():
        for side, (node, other) in enumerate([route[:2], route[:-3:-1]]):
            sides[node, side].append((layout.x[other], edge[0] != route[0], edge))
    ports = {}
    for (node, _), leaving in sides.items():
        step = min(PORT_GAP * 1.4, (widths[str(node)] - 16) / len(leaving))
        for index, (*_, edge) in enumerate(sorted(leaving)):
            ports[edge, node] = layout.x[node] + step * (index - (len(leaving) - 1) / 2)
    return ports


def _curve(
    edge: Edge, layout: Layout, ports: dict[tuple[Edge, Hashable], float], y: list[float]
) -> list[Point]:
    """A chain of cubic Béziers from source to target, and then the tip of the arrow."""
    route = layout.routes[edge]
    down = 1 if route[0] == edge[0] else -1
    corners = [
        (ports.get((edge, stop), layout.x[stop]), y[layout.row[stop]] + side * down * HEIGHT / 2)
        for stop in route[::down]
        for side in (-1, 1)
    ][1:-1]
    tail, tip = corners[0], corners[-1]
    # Both ends run straight for an arrowhead's length, so an edge and its return stay parallel.
    corners[:1] = [tail, (tail[0], tail[1] + 6 * down)]
    corners[-1] = (tip[0], tip[1] - 6 * down)
    points = corners[:1]
    for (x0, y0), (x1, y1) in pairwise(corners):
        points += [(x0, (y0 + y1) / 2), (x1, (y0 + y1) / 2), (x1, y1)]
    return [*points, tip]


def _loop(x: float, y: float) -> list[Point]:
    """As `_curve`, from the middle of a node's right side and back."""
    return [(x, y - 6), (x + 30, y - 22), (x + 30, y + 18), (x + 6, y + 7), (x, y + 5)]


def _label(words: str, points: list[Point], colour: str) -> Label:
    """Beside a loop; otherwise late in the first bend, so that an edge's label misses its return's."""
    if len(points) == 5:
        return Label(words, (points[1][0] - 4 + text_width(words, SMALL) / 2, points[0][1] + 6), colour)
    bend = bezier(points[3:7])
    return Label(words, bend[int(0.7 * len(bend))], colour)


def _draw_edge(sketch: Sketch, points: list[Point], colour: str, dashed: bool) -> None:
    *curve, (x, y) = points
    sketch.line([p for i in range(0, len(curve) - 1, 3) for p in bezier(curve[i : i + 4])], colour, dashed)
    x0, y0 = curve[-1]
    dx, dy = (y - y0) * 0.48, (x0 - x) * 0.48
    sketch.polygon([(x, y), (x0 + dx, y0 + dy), (x0 - dx, y0 - dy)], colour)


def _draw_node(sketch: Sketch, name: str, centre: Point, width: float, colour: str) -> None:
    x, y = centre
    caption, label = _lines(name)
    bounds = (x - width / 2, y - HEIGHT / 2, x + width / 2, y + HEIGHT / 2)
    if name in TERMINALS:
        sketch.box(bounds, HEIGHT / 2, INK, INK)
        sketch.text(centre, label, 8, "white", bold=True)
    else:
        sketch.box(bounds, 5, tint(colour), colour)
        sketch.text((x, y + 4 * bool(caption)), label, FONT)
        sketch.text((x, y - 6), caption, CAPTION, MUTED)


def _describe(names: dict[str, str], edges: dict[Edge, Any]) -> str:
    lines = ["A graph with these edges:"]
    for key, name in names.items():
        for conditional, verb in ((False, "goes to"), (True, "may go to")):
            ends = [
                names[end]
                for (start, end), e in edges.items()
                if start == key and e.conditional == conditional
            ]
            if ends:
                targets = ", ".join(sorted(TERMINALS.get(end, end) for end in ends))
                lines.append(f"  {TERMINALS.get(name, name)} {verb} {targets}")
    return "\n".join(lines)
