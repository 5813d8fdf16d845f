"""Requests, raised the way a worker raises them, and a people agent."""

REFUNDS = """
queues: {refunds: {}, checks: {}}
documents:
  policy: {title: Refund policy, text: Refund within 30 days.}
agents:
  refunder: {kind: worker, consumes: [refunds], concurrency: 100}
  clerks:
    kind: people
    consumes: [checks]
    hands_over_to: [refunder]
    documents: [policy]
    complete_when: has(data.receipt)
    procedure: |
      Check each claim against the policy.

      1. Find the order.
      2. Compare the amount,
         with tax.
      3. Record the receipt.
"""


def open_desk(tenant):
    tenant.apply(REFUNDS)
    return tenant


def ask(tenant, case=None, **request):
    """An approval, unless told otherwise, on a case of its own."""
    tenant.add("refunds", **{"title": "Broken kettle"} | (case or {}))
    request = {"kind": "approval", "title": "Refund", "arguments": {"amount": 20}} | request
    return tenant.post(f"/runs/{tenant.start('refunder')}/requests", request)
