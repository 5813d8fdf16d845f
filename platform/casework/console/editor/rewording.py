"""Faults are worded for process files and the API. These are the same faults for someone at a form."""

import re

# The API's ways past a conflict. On a page, a button does it.
API_MEND = re.compile(
    r" To replace it with .*replace_trigger=true\.$|, or overwrite it by applying with force=true(?=\.$)"
)
REWORDINGS = (
    (API_MEND, ""),
    (r'A model agent needs "connection"\. Add it\.', "Choose a model connection."),
    (r'A model agent needs "procedure"\. Add it\.', "Write a procedure."),
    (r'A rules agent needs "rules"\. Add it\.', "Add at least one rule."),
    (r'Add it to "hands_over_to"', "Tick it under “Hands over to”"),
    (r'Add it to "adds_to"', "Tick it under “Adds to”"),
    (r'Add one to "adds_to"', "Tick one under “Adds to”"),
    (
        r'asks only under "ask_if_more_than"\. Add that, or remove this',
        "asks only about many cases. Fill in “Ask if more than”, or clear this",
    ),
    (r'Add it to "tools"', "Grant it under “Tools”"),
    (r' Add it under "\w+"\.|, with PUT \S+(?=\.$)', ""),
)


def for_the_editor(fault: str) -> str:
    for pattern, words in REWORDINGS:
        fault = re.sub(pattern, words, fault)
    return fault
