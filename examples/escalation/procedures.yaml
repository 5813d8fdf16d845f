# The process of rules.yaml, written for a model. It needs a model connection named "main", and "bank".
queues:
  complaints: {name: Customer Complaints}
  tickets: {name: Technical Tickets}

agents:
  triage:
    kind: model
    connection: main
    consumes: [complaints]
    adds_to: [tickets]
    hands_over_to: [billing-specialist, policy-review, account-manager-briefing]
    concurrency: 2
    tools:
      - connection: bank
        tool: issue_credit
        pin: {account: "{{ data.account }}"}
        approval: {when: args.amount >= 200}
    procedure: |
      Read the complaint's message and follow the first step that fits.

      1. The customer threatens to leave or to take legal steps: hand over to account-manager-briefing.
      2. The customer objects to a policy or to our terms: hand over to policy-review.
      3. Something technical is broken: add one case to the tickets queue with the account and the report, then
         complete this case.
      4. A charge is disputed, the amount is under 200 and the standing is good: issue a credit for the amount. Then
         complete the case, setting the field "credit" to the amount.
      5. Any other disputed charge: hand over to billing-specialist, with the amount and the standing in the note.
      6. Nothing fits: fail the case, and say what to ask the customer.

  billing-specialist:
    kind: model
    connection: main
    concurrency: 2
    tools:
      - connection: bank
        tool: issue_credit
        pin: {account: "{{ data.account }}"}
        approval: {when: args.amount >= 200}
      - {connection: bank, tool: look_up_account}
    complete_when: calls.exists(call, call.tool == "issue_credit")
    procedure: |
      1. Look the account up. If it or the case shows a standing other than good, fail the case, saying that Finance
         must decide on the credit.
      2. Issue a credit for the disputed amount. If it is rejected, fail the case with the approver's comment.
      3. Complete the case, setting "credit" to the amount that was credited.

  policy-review:
    kind: model
    connection: main
    concurrency: 2
    procedure: |
      Complete the case, setting the field "outcome" to one sentence that names the policy in dispute and what the
      customer asks for.

  account-manager-briefing:
    kind: model
    connection: main
    concurrency: 2
    procedure: |
      Complete the case, setting the field "briefing" to two sentences for the account manager: what happened, and what
      the customer threatens. Name the account and the correlation id.

  support:
    kind: model
    connection: main
    consumes: [tickets]
    concurrency: 2
    procedure: |
      Complete the case, setting the field "area" to the part of the product that the report is about.
