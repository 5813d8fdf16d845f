"""The form as HTML. Drawn here because it nests deeper than templates can include each other."""

from collections.abc import Iterable
from itertools import groupby

from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from casework.console.editor.controls import Choice, Control, Flag, Group, Option, Rows, Text, Ticks
from casework.console.editor.nodes import Node
from casework.console.editor.options import Options
from casework.console.editor.rewording import for_the_editor
from casework.console.tags import icon

# editor.js puts a new row's name in its place.
BLANK = "__row__"


def _tag(tag: str, *content: object, **attributes: object) -> SafeString:
    given = {name.strip("_").replace("_", "-"): value for name, value in attributes.items() if value is not None}
    start = format_html("<{}{}>", tag, flatatt(given))
    return start if tag == "input" else format_html("{}{}</{}>", start, _join(content), tag)


def _join(parts: Iterable[object]) -> SafeString:
    return format_html_join("", "{}", ([part] for part in parts if part))


def _errors(node: Node) -> SafeString | None:
    sentences = [_tag("p", for_the_editor(error)) for error in node.errors]
    return _tag("div", *sentences, class_="errors", id=f"{node.name}-errors") if sentences else None


def _described(node: Node) -> dict[str, object]:
    notes = [f"{node.name}-{part}" for part, text in (("errors", node.errors), ("help", node.control.help)) if text]
    return {"aria_invalid": "true" if node.errors else None, "aria_describedby": " ".join(notes) or None}


def _help(node: Node) -> SafeString | None:
    return _tag("p", node.control.help, class_="help", id=f"{node.name}-help") if node.control.help else None


def _tick(label: str, **attributes: object) -> SafeString:
    return _tag("label", _tag("input", type="checkbox", **attributes), _tag("bdi", label), class_="edit-tick")


class Drawing:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.lists: dict[str, Rows] = {}

    def draw(self, node: Node, *, labelled: bool = True) -> SafeString:
        control = node.control
        legend = _tag("legend", control.label) if control.label and labelled else None
        content: list[SafeString | None]
        match control:
            case Group():
                tag, sort, content = "div", "edit-group", [self._group(node)]
            case Rows():
                tag, sort, content = "fieldset", "field edit-list", [legend, _help(node), self._rows(node, control)]
            case Ticks():
                tag, sort, content = "fieldset", "field", [legend, self._ticks(node, control), _help(node)]
            case Flag():
                tag, sort, content = "div", "field", [_tick(control.label, name=node.name, checked=node.typed)]
            case _:
                label = _tag("label", control.label, for_=node.name)
                tag, sort, content = "div", "field", [label, self._box(node), _help(node)]
        content.insert(0 if isinstance(control, Group) else 2, _errors(node))
        return _tag(
            tag,
            *content,
            class_=" ".join([sort, *(f"edit-{look}" for look in control.look.split())]),
            hidden=not node.applies,
            data_chooser=f"{node.name.rpartition('.')[0]}.{control.only[0]}" if control.only else None,
            data_applies=" ".join(node.applies_for) or None,
        )

    def blank_rows(self) -> SafeString:
        """A template for each sort of row that can be added. Drawing one may bring up further sorts."""
        drawn: dict[str, SafeString] = {}
        while waiting := sorted(self.lists.keys() - drawn.keys()):
            rows = self.lists[waiting[0]]
            row = self._row(Node(rows.row, BLANK, None), rows, "", "")
            drawn[rows.noun] = _tag("template", row, id=f"blank-{rows.noun}")
        return _join(drawn.values())

    def _group(self, node: Node) -> SafeString:
        children = _join([self.draw(child) for child in node.children.values()])
        if node.control.look != "folded":
            return children
        inside = _tag("div", children, class_="edit-group")
        return _tag("details", _tag("summary", node.control.label), inside, open=any(n.typed for n in node.walk()))

    def _rows(self, node: Node, rows: Rows) -> SafeString:
        self.lists[rows.noun] = rows
        drawn = [self._row(row, rows, node.name, key) for key, row in node.children.items()]
        words = f"Add {'an' if rows.noun[0] in 'aeiou' else 'a'} {rows.noun}"
        adds = {"data_adds": rows.noun, "data_list_name": node.name}
        return _tag("ol", *drawn) + _tag("button", icon("plus"), words, type="button", class_="button quiet", **adds)

    def _row(self, row: Node, rows: Rows, name: str, key: str) -> SafeString:
        actions = [("remove", "close", f"Remove this {rows.noun}")]
        if rows.noun in ("rule", "item"):
            actions[:0] = [(way, "up", f"Move this {rows.noun} {way}") for way in ("up", "down")]
        buttons = [
            _tag("button", icon(symbol), type="button", class_="button quiet square", data_row=action, aria_label=words)
            for action, symbol, words in actions
        ]
        place = _tag("input", type="hidden", name=name, value=key)
        bar = _tag("div", *buttons, class_="edit-row-bar", data_noun=rows.noun.title())
        return _tag("li", place, self.draw(row), bar, class_="edit-row")

    def _offered(self, control: Choice, chosen: list[str]) -> list[Option]:
        """What is chosen is always on offer, even if the workspace no longer has it."""
        options = self.options[control.options] if isinstance(control.options, str) else control.options
        known = {option.value for option in options}
        return [*options, *(Option(value, value) for value in dict.fromkeys(chosen) if value and value not in known)]

    def _ticks(self, node: Node, control: Ticks) -> SafeString:
        labels = {option.value: option.label for option in self._offered(control, node.typed)}
        # The ticked ones first and in their order, which is the order that they come back in.
        values = [*node.typed, *(value for value in labels if value not in node.typed)]
        ticks = [_tick(labels.get(v, v), name=node.name, value=v, checked=v in node.typed) for v in values]
        return _tag("div", *ticks, class_="edit-ticks") if ticks else _tag("p", control.blank, class_="muted")

    def _box(self, node: Node) -> SafeString:
        control: Control = node.control
        common = {"id": node.name, "name": node.name} | _described(node)
        if isinstance(control, Choice):
            parts = [_tag("option", control.blank, value="")] if control.blank else []
            for group, options in groupby(self._offered(control, [node.typed]), lambda option: option.group):
                tags = [
                    _tag("option", o.label, value=o.value, selected=o.value == node.typed, data_help=o.help or None)
                    for o in options
                ]
                parts += [_tag("optgroup", *tags, label=group)] if group else tags
            return _tag("select", *parts, **common) + _tag("p", class_="help", data_option_help=True)
        assert isinstance(control, Text)
        common |= {"placeholder": control.placeholder or None, "autocomplete": "off"}
        common |= {"spellcheck": "false"} if "code" in control.look else {}
        if control.lines > 1 or "\n" in node.typed or len(node.typed) > 80:
            # A browser drops a text area's first line break.
            return _tag("textarea", f"\n{node.typed}", rows=max(control.lines, 2), **common)
        return _tag("input", value=node.typed, inputmode="numeric" if control.whole_number else None, **common)
