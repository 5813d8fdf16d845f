"""YAML that `yaml_reading` reads back as the very same values."""

import re
from decimal import Decimal

import yaml

from casework.designer.yaml_reading import JSON_NUMBER

_NUMBER, _TEXT = "tag:yaml.org,2002:float", "tag:yaml.org,2002:str"
# YAML counts these as line breaks, and keeps them only as escapes.
_ODD_BREAKS = re.compile("[\r\x85\u2028\u2029]")


class _Writer(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def _text(writer: _Writer, text: str) -> yaml.Node:
    style = '"' if _ODD_BREAKS.search(text) else "|" if "\n" in text else None
    return writer.represent_scalar(_TEXT, str.__str__(text), style)


def _number(writer: _Writer, number: Decimal) -> yaml.Node:
    # With the tag that its digits imply, so that none is written.
    return writer.represent_scalar(writer.resolve(yaml.ScalarNode, str(number), (True, False)), str(number))


def _list(writer: _Writer, items: list[object]) -> yaml.Node:
    fits_a_line = all(isinstance(item, str) and "\n" not in item for item in items) and len(str(items)) < 80
    return writer.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=fits_a_line)


_Writer.add_representer(str, _text)
_Writer.add_multi_representer(str, _text)
_Writer.add_multi_representer(Decimal, _number)
_Writer.add_representer(list, _list)
# Text that the reader would take for something else gets quotes.
_Writer.add_implicit_resolver(_NUMBER, re.compile(rf"{JSON_NUMBER.pattern}\Z"), list("-0123456789"))
_Writer.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile(r"(?i)(true|false|null)\Z"), list("tTfFnN"))


def write_yaml(value: object) -> str:
    return yaml.dump(value, Dumper=_Writer, sort_keys=False, allow_unicode=True, width=1_000_000)
