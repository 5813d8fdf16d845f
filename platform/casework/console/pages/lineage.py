from datetime import timedelta
from functools import cached_property

from casework.console.live.regions import Block, Region
from casework.console.page import Page
from casework.oversight.lineage import Start, journey
from core.jsontext import JsonObject
from queues import topics

THINNEST = 0.4
STAGES_NAMED = 12
DEEPEST_INDENT = 6


class LineagePage(Page):
    template = "console/lineage/page.html"

    def load(self) -> None:
        self.start = self.query(Start)
        self.correlation_id = self.start.correlation_id_for(self.actor)

    def topics(self) -> list[str]:
        return [topics.workspace(self.workspace.id)]

    def regions(self) -> dict[str, Region]:
        return {"journey": Block("console/lineage/journey.html")}

    @cached_property
    def journey(self) -> JsonObject:
        """With each stage placed on one time axis, which runs from 0 to 100."""
        found = journey(self.actor, self.correlation_id, self.start.case) if self.correlation_id else {"cases": []}
        if not (stages := [stage for case in found["cases"] for stage in case["stages"]]):
            return found
        began = min(stage["started_at"] for stage in stages)
        ended = max(stage["started_at"] + timedelta(seconds=stage["seconds"]) for stage in stages)
        seconds = max((ended - began).total_seconds(), 0.001)
        for stage in stages:
            width = max(THINNEST, stage["seconds"] * 100 / seconds)
            left = min(100 - width, (stage["started_at"] - began).total_seconds() * 100 / seconds)
            stage |= {"x": f"{left:.2f}", "width": f"{width:.2f}"}
        for case in found["cases"]:
            # Short stages are drawn last, so that they are not covered.
            case["bars"] = sorted(
                case["stages"], key=lambda stage: (-float(stage["width"]), stage["status"] != "pending")
            )
            case["indent"] = range(min(case["depth"], DEEPEST_INDENT))
            case["named"], case["unnamed"] = case["stages"][:STAGES_NAMED], len(case["stages"][STAGES_NAMED:])
        return found | {"began": began, "seconds": seconds}
