"""Places a process map's nodes in rows, each below all that feed it, and routes the edges between them."""

from collections import defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from statistics import fmean

from core.jsontext import JsonObject

WIDTH, HEIGHT = 216, 60
GAP_ACROSS, GAP_DOWN, MARGIN = 24, 56, 12
# An edge that passes a row takes a narrow place in it, so that it runs between nodes and not behind them.
PASSING_WIDTH = 8

Link = tuple[str, str]


def _rows_of(ids: Sequence[str], links: Sequence[Link]) -> dict[str, int]:
    """Where there is a circle, its handover back to an agent that work reaches earlier is set aside."""
    reached = [node for node in ids if all(target != node for _, target in links)]
    for node in reached:
        reached += {target: None for source, target in links if source == node and target not in reached}
    reached += ids
    feeders = {node: {source for source, target in links if target == node} for node in ids}
    while True:
        try:
            order = list(TopologicalSorter(feeders).static_order())
            break
        except CycleError as error:
            source, target = min(pairwise(error.args[1]), key=lambda link: reached.index(link[1]))
            feeders[target].remove(source)
    rows: dict[str, int] = {}
    for node in order:
        rows[node] = max((rows[feeder] + 1 for feeder in feeders[node]), default=0)
    return rows


def _centres(rows: dict[str, int], above: dict[str, list[str]], widths: dict[str, int]) -> dict[str, float]:
    """Each node goes as near as it can to the middle of those above it."""
    centres: dict[str, float] = {}
    for row in range(max(rows.values()) + 1):
        wishes = {
            node: fmean(centres[upper] for upper in above[node]) if above[node] else float("inf")
            for node in rows
            if rows[node] == row
        }
        groups = defaultdict(list)
        for node in sorted(wishes, key=wishes.__getitem__):
            groups[wishes[node]].append(node)
        edge = float("-inf")
        for wish, group in groups.items():
            span = sum(widths[node] + GAP_ACROSS for node in group)
            edge = max(edge, 0.0) if wish == float("inf") else max(edge, wish - span / 2)
            for node in group:
                centres[node] = edge + (widths[node] + GAP_ACROSS) / 2
                edge += widths[node] + GAP_ACROSS
    left = min(centres[node] - widths[node] / 2 for node in centres)
    return {node: centre - left + MARGIN for node, centre in centres.items()}


def _top(row: int) -> int:
    return MARGIN + row * (HEIGHT + GAP_DOWN)


def _route(stops: Sequence[str], rows: dict[str, int], centres: dict[str, float], *, back: bool) -> JsonObject:
    aside = WIDTH / 4 * back
    across = [centres[stop] + aside * (stop in (stops[0], stops[-1])) for stop in stops]
    path, y = f"M{across[0]:.0f} {_top(rows[stops[0]]) + HEIGHT}", 0.0
    for (x, next_x), stop in zip(pairwise(across), stops[1:], strict=True):
        y = _top(rows[stop]) - GAP_DOWN / 2
        path += f"C{x:.0f} {y:.0f} {next_x:.0f} {y:.0f} {next_x:.0f} {_top(rows[stop])}"
        path += "" if stop == stops[-1] else f"v{HEIGHT}"
    return {"path": path, "back": back, "x": f"{(across[-2] + across[-1]) / 2:.0f}", "y": f"{y:.0f}"}


def lay_out(nodes: Sequence[JsonObject], edges: Sequence[JsonObject]) -> JsonObject:
    widths = {node["id"]: WIDTH for node in nodes}
    rows = _rows_of(list(widths), [(edge["from"], edge["to"]) for edge in edges])
    above: defaultdict[str, list[str]] = defaultdict(list)
    routes = []
    for number, edge in enumerate(edges):
        upper, lower = sorted((edge["from"], edge["to"]), key=rows.__getitem__)
        passing = {f"{number}/{row}": row for row in range(rows[upper] + 1, rows[lower])}
        rows |= passing
        widths |= dict.fromkeys(passing, PASSING_WIDTH)
        routes.append(stops := [upper, *passing, lower])
        for earlier, later in pairwise(stops):
            above[later] += [earlier] if rows[earlier] < rows[later] else []
    centres = _centres(rows, above, widths)
    return {
        "width": round(max(centres[node] + widths[node] / 2 for node in centres)) + MARGIN,
        "height": _top(max(rows.values())) + HEIGHT + MARGIN,
        "node_width": WIDTH,
        "node_height": HEIGHT,
        "nodes": [node | {"x": round(centres[node["id"]] - WIDTH / 2), "y": _top(rows[node["id"]])} for node in nodes],
        "edges": [
            edge | _route(stops, rows, centres, back=stops[0] != edge["from"])
            for edge, stops in zip(edges, routes, strict=True)
        ],
    }
