"""Places a directed graph in rows, top to bottom, by Sugiyama's method. Graphviz would need an install."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import accumulate, combinations, pairwise
from statistics import fmean

Edge = tuple[str, str]
GAP, LANE_GAP = 22.0, 12.0
SWEEPS = 12


@dataclass
class Layout:
    """A stop is a node's name, or a place kept free for an edge that passes through a row."""

    row: dict[Hashable, int]
    x: dict[Hashable, float]
    routes: dict[Edge, list[Hashable]]  # each edge's stops from the top down, whichever way it points


def arrange(widths: dict[str, float], edges: list[Edge]) -> Layout:
    """Lay out nodes of these widths, the first at the top. No edge may join a node to itself."""
    row: dict[Hashable, int] = {**_ranks(list(widths), edges)}  # type: ignore[dict-item]
    routes: dict[Edge, list[Hashable]] = {}
    for edge in edges:
        top, bottom = sorted(edge, key=row.__getitem__)
        lanes = {(edge, level): level for level in range(row[top] + 1, row[bottom])}
        routes[edge] = [top, *lanes, bottom]
        row.update(lanes.items())
    links = list(dict.fromkeys(link for route in routes.values() for link in pairwise(route)))
    rows = [[stop for stop in row if row[stop] == level] for level in range(max(row.values()) + 1)]
    return Layout(row, _spread(_untangle(rows, links), links, widths), routes)


def _ranks(nodes: list[str], edges: list[Edge]) -> dict[str, int]:
    """Each node goes below all that lead to it, not counting the edges that close a loop."""
    # Between two nodes that lead to each other, the one nearer the start is on top. Going by depth first
    # alone, a node that gathers from many would land below the first of them and above the rest.
    distance = dict.fromkeys(nodes[:1], 0)
    for node in (queue := nodes[:1]):
        for source, target in edges:
            if source == node and target not in distance:
                distance[target] = distance[node] + 1
                queue.append(target)
    edges = [(a, b) for a, b in edges if (b, a) not in edges or distance.get(a, 0) <= distance.get(b, 0)]
    forward: list[Edge] = []
    finished: list[str] = []

    def visit(node: str, path: list[str]) -> None:
        for source, target in edges:
            if source == node and target not in path:
                forward.append((source, target))
                if target not in finished:
                    visit(target, [*path, target])
        finished.append(node)

    for node in nodes:
        if node not in finished:
            visit(node, [node])
    rank: dict[str, int] = {}
    for node in reversed(finished):
        rank[node] = max((rank[source] + 1 for source, target in forward if target == node), default=0)
    return {node: rank[node] for node in nodes}


def _untangle(rows: list[list[Hashable]], links: list[tuple[Hashable, Hashable]]) -> list[list[Hashable]]:
    """Sort each row by where its neighbours are, down and up in turn; keep the order that crosses least."""
    level = {stop: index for index, stops in enumerate(rows) for stop in stops}

    def places(order: list[list[Hashable]]) -> dict[Hashable, int]:
        return {stop: index for stops in order for index, stop in enumerate(stops)}

    def crossings(order: list[list[Hashable]]) -> int:
        at = places(order)
        pairs = combinations(links, 2)
        return sum(level[a] == level[c] and (at[a] - at[c]) * (at[b] - at[d]) < 0 for (a, b), (c, d) in pairs)

    tried = [rows]
    for sweep in range(SWEEPS):
        order, upwards = list(tried[-1]), sweep % 2
        for index in sorted(range(len(order)), reverse=bool(upwards)):
            at = places(order)
            pull = {
                stop: fmean([at[link[upwards]] for link in links if link[1 - upwards] == stop] or [at[stop]])
                for stop in order[index]
            }
            order[index] = sorted(order[index], key=pull.__getitem__)
        tried.append(order)
    return min(tried, key=crossings)


def _spread(
    rows: list[list[Hashable]], links: list[tuple[Hashable, Hashable]], widths: dict[str, float]
) -> dict[Hashable, float]:
    """Move each stop towards its neighbours, as far as the others in its row allow."""
    neighbours: dict[Hashable, list[Hashable]] = defaultdict(list)
    for link in links:
        for stop, other in (link, link[::-1]):
            # Like pulls harder on like, which keeps chains of nodes, and passing edges, straight.
            neighbours[stop] += [other] * (12 if (stop in widths) == (other in widths) else 1)

    def room(stop: Hashable) -> float:
        return (widths[stop] + GAP if isinstance(stop, str) else LANE_GAP) / 2

    x = {stop: 0.0 for stops in rows for stop in stops}
    for stops in (rows + rows[::-1]) * SWEEPS * 2:
        offsets = list(accumulate((room(left) + room(right) for left, right in pairwise(stops)), initial=0.0))
        blocks: list[list[float]] = []  # stops that would collide move as one block
        for stop, offset in zip(stops, offsets, strict=True):
            blocks.append([fmean([x[other] for other in neighbours[stop]] or [x[stop]]) - offset])
            while len(blocks) > 1 and fmean(blocks[-2]) > fmean(blocks[-1]):
                blocks[-2:] = [blocks[-2] + blocks[-1]]
        shifts = [fmean(block) for block in blocks for _ in block]
        x.update((stop, shift + offset) for stop, shift, offset in zip(stops, shifts, offsets, strict=True))
    return x
