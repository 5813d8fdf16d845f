"""An agent's granted tools, as its model sees them."""

import json
import re
from collections import Counter

from agents.engine.state import Hold
from agents.runner.case_tools import RESERVED_NAMES, Tool
from agents.runner.tool_calls import connection_of, ending_on_trouble, tool_of
from core import jsontext


def _name(text: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]", "_", text)[:58]


async def granted_tools(hold: Hold) -> dict[str, Tool]:
    """Names depend only on the run's revision, so they are the same when it resumes."""
    grants = hold.setup.spec.tools
    uses = Counter([*RESERVED_NAMES, *(_name(grant.tool) for grant in grants)])
    connections = {slug: await connection_of(hold, slug) for slug in {grant.connection for grant in grants}}
    tools: dict[str, Tool] = {}
    for place, grant in enumerate(grants):
        with ending_on_trouble(hold, grant.connection):
            info = await tool_of(hold, connections[grant.connection], grant.tool)
        name = _name(grant.tool if uses[_name(grant.tool)] == 1 else f"{grant.connection}_{grant.tool}")
        if name in tools or name in RESERVED_NAMES:
            name = f"{name}_{place}"
        # The providers' libraries want plain floats. Pinned arguments are not the model's to choose.
        schema = json.loads(jsontext.encode(info.schema))
        schema["properties"] = {
            field: each for field, each in schema.get("properties", {}).items() if field not in grant.pin
        }
        schema["required"] = [field for field in schema.get("required", ()) if field not in grant.pin]
        tools[name] = Tool(info.description, schema, grant=grant)
    return tools
