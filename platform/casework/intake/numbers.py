"""Numbers and yes-or-no, as people write them."""

import re

from casework.intake.rows import fold, narrow
from core.jsontext import Number

_YES = "true yes y 1 x on ✓ ja j wahr oui vrai sí si sim verdadero vero waar tak ano"
_NO = "false no n 0 off nein falsch non faux não falso nee onwaar nie ne nej"
_BOOLEANS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)

_CURRENCY = re.compile(r"^(?:[$€£¥]|EUR|USD|GBP|CHF)\s*|\s*(?:[$€£¥]|EUR|USD|GBP|CHF)$")


def _grammar(mark: str, separator: str) -> re.Pattern[str]:
    in_threes = rf"[1-9]\d{{0,2}}(?:[{separator} '’\xa0\u202f\u2009]\d{{3}})+"
    in_lakhs = rf"[1-9]\d?(?:[{separator}]\d\d)+[{separator}]\d{{3}}"
    return re.compile(rf"(\d+|{in_threes}|{in_lakhs}|(?=[{mark}]\d))(?:[{mark}](\d+))?([eE][-+]?\d{{1,3}})?", re.ASCII)


_GRAMMARS = {"point": _grammar(".", ","), "comma": _grammar(",", ".")}
# Most cells need no more than this.
_PLAIN = {
    "point": re.compile(r"[1-9][0-9]{0,30}(?:\.[0-9]{1,30})?"),
    "comma": re.compile(r"[1-9][0-9]{0,30}(?:,[0-9]{1,30})?"),
}


def read_boolean(text: str) -> bool | None:
    return _BOOLEANS.get(fold(text))


def read_number(text: str, decimal_mark: str) -> Number | None:
    """With the digits as written: 1.234,50 is 1234.50."""
    if _PLAIN[decimal_mark].fullmatch(text):
        return Number(text.replace(",", "."))
    if len(text := narrow(text).strip()) > 100:
        return None
    sign, text = ("", text) if text[:1].isdigit() and text[-1:].isdigit() else _unsigned(text)
    if not (match := _GRAMMARS[decimal_mark].fullmatch(text)):
        return None
    whole, decimals, exponent = match.groups("")
    whole = (whole if whole.isdigit() else re.sub(r"\D", "", whole)).lstrip("0") or "0"
    return Number(f"{sign}{whole}{decimals and '.'}{decimals}{exponent}")


def _unsigned(text: str) -> tuple[str, str]:
    """The minus may lead, follow as SAP writes it, or be an accountant's brackets."""
    text = _CURRENCY.sub("", text.replace("\u2212", "-"), count=1)
    if match := re.fullmatch(r"- ?(.+)|(.*\d)-|\((.+)\)", text):
        return "-", _CURRENCY.sub("", match[match.lastindex or 0], count=1)
    return "", text.removeprefix("+")
