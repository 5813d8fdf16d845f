import pytest

PROCESS = """
queues: {tickets: {}, payroll: {}}
agents:
  helpdesk: {kind: worker, consumes: [tickets], adds_to: [payroll], hands_over_to: [expert]}
  paymaster: {kind: worker, consumes: [payroll], adds_to: [tickets], hands_over_to: [expert]}
  expert: {kind: worker}
"""


@pytest.fixture
def firm(acme):
    """`acme`, with an open queue of tickets and a restricted payroll, which add to each other and share a step."""
    acme.apply(PROCESS)
    acme.share("queues/payroll", restricted=True)
    return acme
