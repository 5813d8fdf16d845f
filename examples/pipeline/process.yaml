# Order emails are checked, enriched and entered in the ERP system, each stage at its own speed.
# It needs a mailbox connection named "orders-mailbox", and one named "erp": run ../erp.py, and connect to it.
queues:
  orders: {name: New Orders}
  erp-entries: {name: ERP Entries}

triggers:
  order-emails:
    kind: email
    connection: orders-mailbox
    check_every: 5s
    run: {agent: intake}

agents:
  intake:
    kind: rules
    adds_to: [orders]
    rules:
      - when: 'data.subject.matches("(?i)^(re|aw):")'
        fail: {reason: "This answers an earlier email, so it may be no new order. Read it.", cause: manual_review}
      - when: data.subject.matches("(?i)order")
        add:
          - queue: orders
            title: "{{ data.subject }}"
            key: "{{ correlation_id }}"
            data: {from: "{{ data.from }}", text: "{{ data.text }}"}
            attachments: true
        complete: {}
      - fail: {reason: This email does not look like an order. Read it and answer it yourself., cause: manual_review}

  enrichment:
    kind: rules
    consumes: [orders]
    adds_to: [erp-entries]
    tools: [{connection: erp, tool: find_customer}]
    rules:
      - call: {connection: erp, tool: find_customer, args: {email: "{{ data.from }}"}}
        add:
          - queue: erp-entries
            title: "{{ title }}"
            key: "{{ correlation_id }}"
            data: {customer: "{{ result.customer }}", terms: "{{ result.terms }}", text: "{{ data.text }}"}
            attachments: true
        complete: {}

  erp-entry:
    name: ERP Entry
    kind: rules
    consumes: [erp-entries]
    concurrency: 2
    tools: [{connection: erp, tool: create_order, approval: never}]
    rules:
      - call:
          connection: erp
          tool: create_order
          args: {customer: "{{ data.customer }}", text: "{{ data.text }}", source: "{{ correlation_id }}"}
        set: {order_number: "{{ result.number }}"}
        complete: {}
