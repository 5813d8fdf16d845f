# Small orders are accepted at once. Large ones go to a person, in the browser.
queues:
  orders: {}

agents:
  intake:
    kind: rules
    consumes: [orders]
    hands_over_to: [review]
    rules:
      - when: data.amount >= 1000
        handover: {to: review, note: "This order is for {{ data.amount }}."}
      - set: {accepted: true}
        complete: {}

  review:
    kind: people
    procedure: |
      1. Check that the customer's account is in good standing.
      2. If it is, complete the case. If not, fail it and say why.
