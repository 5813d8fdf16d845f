"""What differs between two set-ups: lines of the procedure, and fields for the rest."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest

from casework.console.editor.nodes import Node
from casework.console.editor.telling import facts, set_up
from core import jsontext
from core.jsontext import JsonObject

CONTEXT_LINES = 3
APART = ("procedure", "tools", "rules")


@dataclass(frozen=True)
class Part:
    heading: str
    # Label, before and after.
    rows: list[tuple[str, str | None, str | None]]


def changed_lines(before: JsonObject, after: JsonObject) -> list[tuple[str, str]]:
    """Each line with "same", "removed" or "added", and a "gap" where unchanged ones are left out."""
    old, new = (spec.get("procedure", "").splitlines() for spec in (before, after))
    lines: list[tuple[str, str]] = []
    for hunk in SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT_LINES):
        lines += [("gap", "")] if hunk[0][1] else []
        for change, start, end, new_start, new_end in hunk:
            lines += [("same" if change == "equal" else "removed", line) for line in old[start:end]]
            lines += [("added", line) for line in new[new_start:new_end] if change != "equal"]
    return lines


def _part(heading: str, before: list[Node], after: list[Node]) -> Part:
    old, new = (dict(fact for node in nodes for fact in facts(node)) for nodes in (before, after))
    return Part(heading, [(name, old.get(name), new.get(name)) for name in new | old if old.get(name) != new.get(name)])


def _tools(before: Node, after: Node) -> Iterator[Part]:
    old, new = ({row.children["tool"].typed: [row] for row in node.children.values()} for node in (before, after))
    for tool in new | old:
        change = "changed" if tool in old and tool in new else "granted" if tool in new else "revoked"
        yield _part(f"Tool {tool} {change}", old.get(tool, []), new.get(tool, []))


def _rules(before: Node, after: Node) -> Iterator[Part]:
    """Rules are lined up first, so that a new one does not make all those after it look changed."""
    old, new = (list(node.children.values()) for node in (before, after))
    texts = [[jsontext.dumps(rule.stored) for rule in rules] for rules in (old, new)]
    for _, start, end, new_start, new_end in SequenceMatcher(None, texts[0], texts[1], autojunk=False).get_opcodes():
        for was, now in zip_longest(range(start, end), range(new_start, new_end)):
            if now is None:
                yield _part(f"Former rule {was + 1} removed", [old[was]], [])
            elif was is None:
                yield _part(f"Rule {now + 1} added", [], [new[now]])
            else:
                yield _part(f"Rule {now + 1} changed", [old[was]], [new[now]])


def changed_fields(before: JsonObject, after: JsonObject) -> list[Part]:
    old, new = set_up(before), set_up(after)
    plain = [[node for name, node in nodes.items() if name not in APART] for nodes in (old, new)]
    parts = [_part("Set-up", *plain), *_tools(old["tools"], new["tools"]), *_rules(old["rules"], new["rules"])]
    return [part for part in parts if part.rows]
