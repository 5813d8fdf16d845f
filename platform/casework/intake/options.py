import codecs
from contextlib import suppress
from typing import Annotated, Literal

from django.http import QueryDict
from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from casework.intake.decoding import ENCODINGS
from core import limits
from core.errors import Invalid
from core.text import suggest
from core.validation import Input, Name, parse, spell_path

KEY_COLUMNS = 10
# The csv module needs some delimiter, so a file with one column gets a control character that text does not hold.
NO_DELIMITER = "\x1f"
DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "none": NO_DELIMITER}


def delimiter_name(delimiter: str | None) -> str | None:
    return next((name for name, each in DELIMITERS.items() if each == delimiter), delimiter)


def _check_encoding(typed: str) -> str:
    """Only listed ones, by any of their names: Python's codecs also include the likes of rot13 and unicode_escape."""
    with suppress(LookupError, ValueError):
        codec = codecs.lookup(typed.strip()).name.removesuffix("-sig")
        for name in ENCODINGS:
            if codecs.lookup(name).name == codec:
                return name
    raise ValueError(f"This is not an encoding that can be imported. {suggest(typed, ENCODINGS)}")


def _check_delimiter(typed: str) -> str:
    delimiter = DELIMITERS.get(typed.strip().lower(), typed.replace("\\t", "\t").strip(" "))
    if len(delimiter) != 1 or delimiter.isalnum() or delimiter in '"\r\n\0':
        raise ValueError(f"Give the one character between cells, or one of: {', '.join(DELIMITERS)}.")
    return delimiter


class ImportOptions(Input):
    title_column: Name | None = None
    key_column: Annotated[list[Name], Field(max_length=KEY_COLUMNS)] = Field(default_factory=list)
    sheet: Name | None = None
    encoding: Annotated[Name, AfterValidator(_check_encoding)] | None = None
    delimiter: Annotated[str, AfterValidator(_check_delimiter)] | None = None
    header_line: Annotated[int, Field(strict=False, ge=1, le=limits.IMPORT_LINES)] | None = None
    decimal_mark: Literal["comma", "point"] | None = None
    date_order: Literal["day_first", "month_first"] | None = None
    footers: Literal["reject", "keep"] | None = None
    origin: Literal["duvo", "uipath", "none"] | None = None
    references: Literal["unique", "shared"] | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _blank_is_not_given(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, list):
            return [each for each in value if not isinstance(each, str) or each.strip()]
        is_tab = info.field_name == "delimiter" and value == "\t"
        return None if isinstance(value, str) and not value.strip() and not is_tab else value


def read_options(form: QueryDict, *, ignoring: tuple[str, ...] = ()) -> ImportOptions:
    """Only `key_column` may be given more than once."""
    for name, values in form.lists():
        if len(values) > 1 and name != "key_column":
            raise Invalid.field(spell_path([name]), "Give this only once.")
    given = {name: form[name] for name in form if name not in ignoring}
    return parse(ImportOptions, given | {"key_column": form.getlist("key_column")})
