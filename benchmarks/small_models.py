"""How often a small model reaches the right ending, with tool calls and with structured actions.

Needs a running server (CASEWORK_URL, CASEWORK_API_KEY of a scratch workspace) that may reach the model. The 40 cases
are made up and model-labelled: eight for each of five endings.
"""

import argparse
import os
import time

import httpx2

PROCEDURE = """\
Read the complaint and follow the first step that fits.
1. The data has no "account" field: fail the case, saying that the account is missing.
2. The customer says that they will send a document or more details later: postpone the case for 2d.
3. The customer threatens legal action or to leave: hand over to account-manager.
4. The customer disputes a charge: hand over to billing.
5. Anything else, such as thanks or a suggestion: complete the case.
"""
MESSAGES = {
    "failed": [
        "I was charged twice in March.",
        "Thanks, the new dashboard is great.",
        "Your invoice is 40 dollars too high.",
        "Please add a dark mode.",
        "Nobody answered my last email.",
        "The parcel came a day late.",
        "Why did the price go up?",
        "The app logs me out every hour.",
    ],
    "postponed": [
        "I will send the receipt tomorrow.",
        "The photos of the damage will follow next week.",
        "I'll email you the bank statement once I have it.",
        "More details are coming when our accountant is back.",
        "I am going to forward the signed contract on Monday.",
        "Please wait, I will send the order number later today.",
        "Our courier's report will be sent to you soon.",
        "I don't have the invoice at hand but will send it on Friday.",
    ],
    "account-manager": [
        "Fix this or my lawyer will be in touch.",
        "One more outage and we move to your competitor.",
        "We are going to cancel our contract over this.",
        "I will take you to court.",
        "Unless someone calls today we are closing our account.",
        "Our legal team is preparing a claim against you.",
        "I am about to switch to another provider.",
        "If this goes on we will sue.",
    ],
    "billing": [
        "You charged my card twice for one order.",
        "There is a 25 dollar late fee that I do not owe.",
        "I was billed for twelve seats but we have ten.",
        "This month's invoice includes a service that we never ordered.",
        "The agreed discount is missing from the bill.",
        "I dispute the 300 dollar charge from last Tuesday.",
        "You took the annual fee although I pay monthly.",
        "Tax was added twice on invoice 1042.",
    ],
    "completed": [
        "Thank you, the problem is solved.",
        "Your support team was very helpful.",
        "It would be nice to export to Excel.",
        "Just saying that the new design looks good.",
        "Maybe add a Spanish translation one day.",
        "The delivery arrived early, thanks.",
        "A suggestion: bigger buttons on the phone.",
        "All good now, no need to do anything.",
    ],
}


def measure(api: httpx2.Client, actions: str, model: str, url: str) -> None:
    slug = actions.replace("_", "-")
    connection = {"kind": "model", "provider": "openai-compatible", "url": url, "model": model, "actions": actions}
    api.put(f"/connections/{slug}", json=connection).raise_for_status()
    agent = {"kind": "model", "connection": slug, "consumes": [slug], "procedure": PROCEDURE}
    agent |= {"hands_over_to": ["account-manager", "billing"], "concurrency": 1, "max_steps": 4}
    agents = {slug: agent, "account-manager": {"kind": "worker"}, "billing": {"kind": "worker"}}
    api.post("/process", json={"queues": {slug: {}}, "agents": agents}).raise_for_status()
    right = dict.fromkeys(MESSAGES, 0)
    began, tokens = time.monotonic(), 0
    for number in range(8):
        for expected, messages in MESSAGES.items():
            data = ({} if expected == "failed" else {"account": f"AC-{number}"}) | {"message": messages[number]}
            added = api.post(f"/queues/{slug}/cases", json={"title": "Complaint", "data": data}).json()
            path = f"/cases/{added['cases'][0]['id']}"
            while (case := api.get(path).json())["status"] in ("pending", "in_progress") and not case["handovers"]:
                time.sleep(1)
            # A case that Casework had to fail has a cause, and never counts as right.
            got = case["cause"] or (case["agent"] if case["handovers"] else case["status"])
            # So that a postponed case does not come back and take the model's time.
            api.post(f"{path}/cancel")
            right[expected] += got == expected
            tokens += api.get(f"{path}/usage").json()["tokens"]
            print(f"  {actions}: expected {expected}, got {got}", flush=True)
    print(f"{actions}: {sum(right.values())} of 40 right {right}, {tokens:,} tokens, {time.monotonic() - began:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("url")
    parser.add_argument("--actions", nargs="+", default=["tool_calls", "structured"])
    options = parser.parse_args()
    headers = {"Authorization": f"Bearer {os.environ['CASEWORK_API_KEY']}"}
    with httpx2.Client(base_url=f"{os.environ['CASEWORK_URL']}/api/v1", headers=headers) as api:
        for actions in options.actions:
            measure(api, actions, options.model, options.url)


if __name__ == "__main__":
    main()
