"""Made-up complaints, one for each branch of the escalation example."""

import random
from uuid import uuid4

from core.jsontext import JsonObject, Number
from queues.new_cases import NewCase

SMALL, LARGE = (500, 19_000), (20_000, 120_000)

# Title, message, and the range of the disputed amount in cents.
SAMPLES = (
    ("Charged twice for one order", "My card shows the same ${amount} twice. Please return one.", SMALL),
    ("Annual plan renewed after I canceled", "I canceled in time, yet you took ${amount} for another year.", LARGE),
    ("Export stops with an error", "Every export of last month's invoices ends with error 500.", None),
    ("Late fee on an invoice paid on time", "We paid on the due date and still got a late fee of ${amount}.", SMALL),
    ("Third outage this quarter", "Unless someone calls today, we are closing our account.", None),
    ("Thirty-day refund limit is unfair", "Your refund policy gives 30 days, but delivery alone took 25.", None),
    ("Billed for seats we removed", "We removed twelve seats in spring and were billed ${amount} for them.", LARGE),
    ("Cannot log in since the update", "Nobody on our team can log in from the phone app.", None),
    (
        "Discount missing from my invoice",
        "The agreed discount is missing, so the invoice is ${amount} too high.",
        SMALL,
    ),
    ("Not happy", "This is not what I expected at all.", None),
)


def complaint(number: int) -> NewCase:
    title, message, cents = SAMPLES[number % len(SAMPLES)]
    data: JsonObject = {"account": f"AC-{random.randint(1000, 9999)}", "message": message}
    if cents:
        amount = Number("{}.{:02}".format(*divmod(random.randrange(*cents, 10), 100)))
        standing = "flagged" if number % 7 == 6 else "good"
        data |= {"message": message.format(amount=amount), "amount": amount, "standing": standing}
    email_id = f"{uuid4().hex[:12]}@mail.example"
    priority = "high" if "closing" in message else "normal"
    return NewCase.model_validate(
        {"title": title, "data": data, "key": email_id, "correlation_id": email_id, "priority": priority}
    )
