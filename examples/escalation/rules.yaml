# Complaints are classified by their words, with no model. procedures.yaml is the same process for a model.
# Both need a connection named "bank": run bank.py, and connect to it.
queues:
  complaints: {name: Customer Complaints}
  tickets: {name: Technical Tickets}

agents:
  triage:
    kind: rules
    consumes: [complaints]
    adds_to: [tickets]
    hands_over_to: [billing-specialist, policy-review, account-manager-briefing]
    tools:
      - connection: bank
        tool: issue_credit
        pin: {account: "{{ data.account }}"}
        approval: {when: args.amount >= 200}
    rules:
      - when: data.message.matches("(?i)lawyer|regulator|ombudsman|closing our account")
        set: {category: escalation}
        handover: {to: account-manager-briefing, note: The customer threatens to leave or to take this further.}
      - when: data.message.matches("(?i)policy|terms|privacy")
        set: {category: policy}
        handover: {to: policy-review, note: This disputes a policy and not a single charge.}
      - when: data.message.matches("(?i)error|crash|log in|time.? out")
        set: {category: technical}
        add:
          - {queue: tickets, title: "Ticket: {{ title }}", key: "{{ id }}", data: {account: "{{ data.account }}", report: "{{ data.message }}"}}
        complete: {note: Opened a ticket.}
      - when: "!has(data.amount)"
        fail: {reason: The complaint names no amount and fits no other kind. Ask the customer what went wrong.}
      - when: data.amount < 200 && data.standing == "good"
        call: {connection: bank, tool: issue_credit, args: {amount: "{{ data.amount }}"}}
        set: {category: billing, credit: "{{ args.amount }}", receipt: "{{ result.?receipt.orValue('') }}"}
        complete: {note: "Credited ${{ args.amount }}."}
      - set: {category: billing}
        handover: {to: billing-specialist, note: "A dispute of ${{ data.amount }} on an account whose standing is {{ data.standing }}."}

  billing-specialist:
    kind: rules
    concurrency: 5
    tools:
      - connection: bank
        tool: issue_credit
        pin: {account: "{{ data.account }}"}
        approval: {when: args.amount >= 200}
    rules:
      # The waiting pattern: set a marker, postpone, and skip ahead on the next pickup.
      - when: "!has(data.statement_requested)"
        set: {statement_requested: true}
        postpone: {until: 10s, reason: Waiting for the account statement.}
      - when: data.standing == "flagged"
        fail: {reason: The account is flagged for repeated chargebacks. Someone in Finance must decide on this credit.}
      - call: {connection: bank, tool: issue_credit, args: {amount: "{{ data.amount }}"}}
        set: {credit: "{{ args.amount }}", receipt: "{{ result.?receipt.orValue('') }}"}
        complete: {note: "The statement confirms the charge. Credited ${{ args.amount }}."}

  policy-review:
    kind: rules
    concurrency: 5
    rules:
      - when: "!has(data.review_requested)"
        set: {review_requested: true}
        postpone: {until: 45s, reason: Waiting for the policy owner's view.}
      - set: {outcome: Policy explained to the customer}
        complete: {}

  account-manager-briefing:
    kind: rules
    concurrency: 5
    rules:
      - set: {briefing: "Call account {{ data.account }} today about: {{ title }} (source: {{ correlation_id }})"}
        complete: {note: Briefed the account manager.}

  support:
    kind: rules
    consumes: [tickets]
    rules:
      - when: "!has(data.acknowledged)"
        set: {acknowledged: true}
        postpone: {until: 30s, reason: Waiting for the fix to ship.}
      - complete: {note: Fixed.}
