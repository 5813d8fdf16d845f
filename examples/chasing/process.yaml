# Overdue invoices get reminders on days 0, 7 and 14, which stop as soon as the signal "paid" arrives.
# It needs an SMTP connection named "mail". Import overdue.csv, with Rechnung as its key and title column.
queues:
  overdue:
    name: Overdue Invoices
    schema:
      required: [invoice, email, amount]
      properties:
        invoice: {title: Rechnung, type: string}
        customer: {title: Kunde, type: string}
        email: {title: E-Mail, type: string}
        amount: {title: Betrag, type: number}
        due: {title: Fällig am, type: string, format: date}

triggers:
  payments:
    kind: webhook
    signal: {queue: overdue, key: "{{ body.invoice }}", name: paid}

agents:
  chaser:
    kind: rules
    consumes: [overdue]
    hands_over_to: [collections]
    concurrency: 20
    tools: [{connection: mail, tool: send_mail, approval: never, pin: {to: "{{ data.email }}"}}]
    rules:
      - when: signals.exists(signal, signal.name == "paid")
        complete: {note: Paid.}
      - when: signals.exists(signal, signal.name in ["reply", "bounce"])
        handover: {to: collections, note: A reminder got an answer or bounced.}
      - when: has(data.reminders) && data.reminders >= 3
        handover: {to: collections, note: It is unpaid a week after the third reminder.}
      - call:
          connection: mail
          tool: send_mail
          args:
            subject: "Reminder {{ has(data.reminders) ? data.reminders + 1 : 1 }}: invoice {{ data.invoice }}"
            text: "Invoice {{ data.invoice }}, for {{ data.amount }} EUR, is still open. Please pay it."
        set: {reminders: "{{ has(data.reminders) ? data.reminders + 1 : 1 }}"}
        postpone: {until: 7d, wake_on: {signals: [paid, bounce]}, reason: Waiting for payment.}

  collections:
    kind: people
    procedure: |
      Check whether the invoice was paid in the meantime, and read any reply.
      Call the customer and agree on a date.
      Complete the case once it is paid, or fail it if it must be written off.
