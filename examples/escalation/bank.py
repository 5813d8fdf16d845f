"""A small bank, as an MCP server on 127.0.0.1.

    python bank.py PORT [LEDGER_FILE]

Connect to it at http://127.0.0.1:PORT/mcp. Each write is appended to the ledger as a line of JSON. The bank ignores
idempotency keys on purpose: a call that is made twice pays twice, and the ledger shows it.
"""

import argparse
import json
import uuid
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations


def open_bank(ledger: Path | None) -> MCPServer:
    bank = MCPServer("Bank", log_level="WARNING")

    def record(tool: str, prefix: str, **fields: object) -> str:
        reference = f"{prefix}-{uuid.uuid4().hex[:8].upper()}"
        if ledger:
            with ledger.open("a") as file:
                file.write(json.dumps({"tool": tool, **fields, "reference": reference}) + "\n")
        return reference

    @bank.tool(annotations=ToolAnnotations(read_only_hint=True))
    def look_up_account(account: str) -> dict[str, Any]:
        """An account's plan and standing."""
        return {"account": account, "plan": "business", "standing": "overdue" if account.endswith("13") else "good"}

    @bank.tool()
    def issue_credit(account: str, amount: float) -> dict[str, str]:
        """Credit an amount in dollars to an account. This cannot be undone."""
        if amount <= 0:
            raise ToolError("A credit must be more than 0.")
        return {"receipt": record("issue_credit", "R", account=account, amount=amount)}

    @bank.tool()
    def open_ticket(account: str, summary: str) -> dict[str, str]:
        """Open a ticket for the technical team."""
        return {"ticket": record("open_ticket", "T", account=account, summary=summary)}

    return bank


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A small bank, as an MCP server on 127.0.0.1.")
    parser.add_argument("port", type=int)
    parser.add_argument("ledger", type=Path, nargs="?")
    options = parser.parse_args()
    open_bank(options.ledger).run("streamable-http", host="127.0.0.1", port=options.port)
