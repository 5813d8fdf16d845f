"""Geometry for the charts in templates/components/charts. Each is drawn on a square of 100 that is then stretched."""

import math
from collections.abc import Mapping, Sequence

from core.jsontext import JsonObject

BAR_SHARE = 0.8


def _round_top(largest: float) -> int:
    """A number whose half is round too."""
    unit = 10 ** math.floor(math.log10(max(largest, 1)))
    return next(top for step in (2, 4, 6, 8, 10, 20) if (top := int(step * unit)) >= largest)


def _frame(points: Sequence[JsonObject], largest: float) -> JsonObject:
    top = _round_top(largest)
    return {"top": top, "ticks": (top, top // 2, 0), "times": (points[0]["at"], points[len(points) // 2]["at"])}


def bars(points: Sequence[JsonObject], stacks: Sequence[Sequence[str]]) -> JsonObject:
    """Each point gets one bar for each stack of fields, side by side."""
    chart = _frame(points, max(sum(point[field] for field in stack) for point in points for stack in stacks))
    slot = 100 / len(points)
    width = slot * BAR_SHARE / len(stacks)
    paths: dict[str, list[str]] = {field: [] for stack in stacks for field in stack}
    for place, point in enumerate(points):
        for beside, stack in enumerate(stacks):
            left, floor = slot * (place + (1 - BAR_SHARE) / 2) + width * beside, 100.0
            for field in stack:
                if height := point[field] * 100 / chart["top"]:
                    paths[field].append(f"M{left:.2f} {floor:.2f}v-{height:.2f}h{width:.2f}v{height:.2f}z")
                    floor -= height
    return chart | {"paths": {field: "".join(parts) for field, parts in paths.items()}, "tips": _tips(points, paths)}


def area(points: Sequence[JsonObject], field: str) -> JsonObject:
    chart = _frame(points, max(point[field] for point in points))
    step = 100 / (len(points) - 1)
    line = "L".join(
        f"{step * place:.2f} {100 - point[field] * 100 / chart['top']:.2f}" for place, point in enumerate(points)
    )
    return chart | {"paths": {field: f"M0 100L{line}V100z"}, "line": f"M{line}", "tips": _tips(points, {field: None})}


def _tips(points: Sequence[JsonObject], fields: Mapping[str, object]) -> list[JsonObject]:
    slot = 100 / len(points)
    return [
        {"x": f"{slot * place:.2f}", "width": f"{slot:.2f}", "text": ", ".join(said)}
        for place, point in enumerate(points)
        if (said := [f"{point[field]:,} {field}" for field in fields if point[field]])
    ]
