from functools import cached_property

from casework.console.live.regions import Block, Region
from casework.console.map_layout import lay_out
from casework.console.page import Page
from casework.oversight.process_map import process_map
from core.jsontext import JsonObject
from queues import topics


class MapPage(Page):
    template = "console/map/page.html"

    def topics(self) -> list[str]:
        return [topics.workspace(self.workspace.id)]

    def regions(self) -> dict[str, Region]:
        return {"map": Block("console/map/map.html")}

    @cached_property
    def map(self) -> JsonObject:
        found = process_map(self.actor)
        if bottleneck := found["bottleneck"]:
            bottleneck["name"] = next(node["name"] for node in found["nodes"] if node["id"] == bottleneck["node"])
        return found | lay_out(found["nodes"], found["edges"]) if found["nodes"] else found
