"""Draws a graph as a PNG, offline. LangGraph's own picture comes from a remote service."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import accumulate, pairwise
from typing import Any

from switchboard.errors import SwitchboardError
from switchboard.ui.layout import Edge, Layout, arrange
from switchboard.ui.pictures import INK, MUTED, PALETTE, Picture, canvas, shorten

# Lengths are in points.
HEIGHT, PORT_GAP, FONT = 26.0, 9.0, 9.5
MAX_NODES = 80
TERMINALS = {"__start__": "START", "__end__": "END"}
DASHED = (0, (3.5, 2.2))

Point = tuple[float, float]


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
    left = min(x - widths.get(str(stop), 0) / 2 for stop, x in layout.x.items()) - 4
    right = max(x + widths.get(str(stop), 0) / 2 for stop, x in layout.x.items()) + 4
    top, bottom = -HEIGHT / 2 - 2, y[-1] + HEIGHT / 2 + 2

    with canvas((right - left) / 72, (bottom - top) / 72) as figure:
        axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom, top))
        axes.set_axis_off()
        for pair, edge in edges.items():
            if pair in layout.routes:
                points = _curve(pair, layout, ports, y)
            else:
                x, middle = layout.x[pair[0]] + widths[pair[0]] / 2, y[layout.row[pair[0]]]
                points = [(x, middle - 6), (x + 30, middle - 22), (x + 30, middle + 18), (x + 6, middle + 7)]
                points.append((x, middle + 5))
            _draw_edge(axes, points, edge.conditional, "" if edge.data is None else str(edge.data))
        groups = list(dict.fromkeys(["", *(_parts(name)[0] for name in names.values())]))
        for key, name in names.items():
            colour = PALETTE[groups.index(_parts(name)[0]) % 6]
            _draw_node(axes, name, (layout.x[key], y[layout.row[key]]), widths[key], colour)
        if any(edge.conditional for edge in edges.values()):
            note = "dashed: chosen at run time"
            axes.text((left + right) / 2, bottom + 12, note, ha="center", va="top", size=7.5, color=MUTED)
        return Picture.of(figure, _describe(names, edges))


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
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    caption, label = _lines(name)
    text = max(
        text_to_path.get_text_width_height_descent(f"|{line}|", FontProperties(size=size), ismath=False)[0]
        for line, size in [(label, FONT), (caption, 6.5)]
    )
    return max(text + 18, 46, PORT_GAP * sum(key in edge for edge in edges))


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


def _draw_edge(axes: Any, points: list[Point], conditional: bool, label: str) -> None:
    from matplotlib.bezier import BezierSegment
    from matplotlib.patches import PathPatch, Polygon
    from matplotlib.path import Path

    *curve, (x, y) = points
    colour = PALETTE[0] if conditional else MUTED
    path = Path(curve, [Path.MOVETO] + [Path.CURVE4] * (len(curve) - 1))
    axes.add_patch(
        PathPatch(path, fill=False, ec=colour, lw=1.1, ls=DASHED if conditional else "-", clip_on=False)
    )
    x0, y0 = curve[-1]
    dx, dy = (y - y0) * 0.48, (x0 - x) * 0.48
    axes.add_patch(Polygon([(x, y), (x0 + dx, y0 + dy), (x0 - dx, y0 - dy)], fc=colour, lw=0, clip_on=False))
    if label:
        # Beside a loop; otherwise late in the first bend, so that an edge's label misses its return's.
        is_loop = len(curve) == 4
        at = (curve[1][0] - 5, y - 5) if is_loop else BezierSegment(curve[3:7])(0.7)
        backing = {"fc": "white", "lw": 0, "pad": 1.2}
        place = {"ha": "left" if is_loop else "center", "va": "center"}
        axes.text(*at, shorten(label, 24), size=7.5, color=colour, bbox=backing, **place)


def _draw_node(axes: Any, name: str, centre: Point, width: float, colour: str) -> None:
    from matplotlib.patches import FancyBboxPatch

    x, y = centre
    caption, label = _lines(name)
    terminal = name in TERMINALS
    look = {"fc": INK, "ec": INK} if terminal else {"fc": (colour, 0.12), "ec": colour}
    shape = f"round,pad=0,rounding_size={HEIGHT / 2 if terminal else 5}"
    axes.add_patch(FancyBboxPatch((x - width / 2, y - HEIGHT / 2), width, HEIGHT, shape, lw=1.2, **look))
    font = {"size": 8, "color": "white", "weight": "bold"} if terminal else {"size": FONT}
    axes.text(x, y + (8 if caption else 3), label, ha="center", **font)
    axes.text(x, y - 4, caption, ha="center", size=6.5, color=MUTED)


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
