from typing import Annotated, Literal

from typing_extensions import TypedDict

from casework.api.shapes.common import Fields, Id, Problem, Time, means
from casework.intake import models


class Attachment(TypedDict):
    id: Id
    name: str
    content_type: str
    size: Annotated[int, means("In bytes.")]
    sha256: str


class Attached(TypedDict):
    attachments: list[Attachment]


class ImportSummary(TypedDict):
    id: Id
    status: models.Import.Status
    waiting: Annotated[bool, means("It is held up, as by a full backlog, and will go on by itself.")]
    queue: str
    file_name: str
    rows: int
    created: int
    duplicates: int
    rejected: int
    reason: str | None
    created_at: Time


class RejectedRow(TypedDict):
    line: int
    detail: str


class Import(ImportSummary):
    errors: Annotated[list[RejectedRow], means("The first 1,000.")]


class SampleRow(TypedDict):
    line: int
    case: Fields | None
    error: str | None


class ImportOrigin(TypedDict):
    product: Literal["duvo", "uipath"]
    time_zone: Annotated[str, means("In which times that name no zone are read.")]
    arriving: Annotated[
        dict[str, int], means("Rows by the status that they arrive in; `under_way` ones arrive failed.")
    ]


class ImportPreview(TypedDict):
    question: Annotated[Problem | None, means("What must be settled, by an option, before the file can be read.")]
    format: Literal["csv", "xlsx", "json", "jsonl"] | None
    sheets: list[str]
    sheet: str | None
    encoding: str | None
    delimiter: str | None
    header_line: int | None
    columns: list[str]
    origin: Annotated[ImportOrigin | None, means("Set if the file is recognised as another product's.")]
    title_column: str | None
    key_columns: list[str] | None
    fields: Annotated[dict[str, str] | None, means("The data field that each column fills.")]
    rows: int | None
    sample: list[SampleRow]
