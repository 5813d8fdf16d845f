"""A small ERP system, as an MCP server on 127.0.0.1, for the pipeline and fan-out examples.

    python erp.py PORT [--due NUMBER] [--ledger FILE]

Connect to it at http://127.0.0.1:PORT/mcp. Each write is appended to the ledger as a line of JSON.
"""

import argparse
import json
import uuid
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

READ_ONLY = ToolAnnotations(read_only_hint=True)


def open_erp(due: int, ledger: Path | None) -> MCPServer:
    erp = MCPServer("ERP", log_level="WARNING")

    def record(**fields: object) -> dict[str, str]:
        number = uuid.uuid4().hex[:8].upper()
        if ledger:
            with ledger.open("a") as file:
                file.write(json.dumps({**fields, "number": number}) + "\n")
        return {"number": number}

    @erp.tool(annotations=READ_ONLY)
    def find_customer(email: str) -> dict[str, Any]:
        """The customer that an address belongs to. Every domain is a customer here."""
        return {"customer": email.rpartition("@")[2].partition(".")[0].upper(), "terms": "30 days"}

    @erp.tool()
    def create_order(customer: str, text: str, source: str) -> dict[str, str]:
        """Enter a sales order. `source` names the message that it came from."""
        return record(tool="create_order", customer=customer, text=text, source=source)

    @erp.tool(annotations=READ_ONLY)
    def due_invoices() -> dict[str, Any]:
        """The suppliers' invoices that are due."""
        return {"invoices": [{"invoice": f"INV-{1000 + n}", "amount": 40 + n * 7 % 900} for n in range(due)]}

    @erp.tool()
    def pay_invoice(invoice: str, amount: float) -> dict[str, str]:
        """Pay a supplier's invoice. This cannot be undone."""
        return record(tool="pay_invoice", invoice=invoice, amount=amount)

    return erp


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A small ERP system, as an MCP server on 127.0.0.1.")
    parser.add_argument("port", type=int)
    parser.add_argument("--due", type=int, default=25, help="how many invoices are due")
    parser.add_argument("--ledger", type=Path)
    options = parser.parse_args()
    open_erp(options.due, options.ledger).run("streamable-http", host="127.0.0.1", port=options.port)
