# Each weekday morning, one case is added for every invoice that is due, and they are paid in parallel.
# It needs a connection named "erp": run ../erp.py, and connect to it.
queues:
  due-invoices: {name: Due Invoices}

triggers:
  weekday-mornings:
    kind: schedule
    every: weekday
    at: "07:00"
    run: {agent: invoice-finder}

agents:
  invoice-finder:
    kind: rules
    adds_to: [due-invoices]
    ask_if_more_than: 200
    tools: [{connection: erp, tool: due_invoices}]
    rules:
      - call: {connection: erp, tool: due_invoices}
        add:
          - queue: due-invoices
            for_each: "{{ result.invoices }}"
            title: "Invoice {{ row.invoice }}"
            key: "{{ row.invoice }}"
            data: {invoice: "{{ row.invoice }}", amount: "{{ row.amount }}"}
        complete: {}

  payer:
    kind: rules
    consumes: [due-invoices]
    concurrency: 20
    tools: [{connection: erp, tool: pay_invoice, approval: {when: args.amount >= 1000}}]
    rules:
      - call: {connection: erp, tool: pay_invoice, args: {invoice: "{{ data.invoice }}", amount: "{{ data.amount }}"}}
        set: {payment: "{{ result.number }}"}
        complete: {}
