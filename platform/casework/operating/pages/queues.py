from collections.abc import Sequence
from typing import Any

from django.contrib.admin import display
from django.utils.safestring import SafeString

from casework.console.wording import in_words
from casework.operating.lists import InWorkspace, Listing
from casework.operating.page import OperatorPage, anchor, list_url, row_link
from queues.counts import counts
from queues.models import Case, Queue
from queues.vocabulary import Status


def _cases(queue: Queue, status: str, number: int) -> SafeString | str:
    url = list_url(Case, workspace=queue.workspace.slug, queue=queue.slug, status=status)
    return anchor(url, f"{number:,}") if number else "0"


class QueuePage(OperatorPage):
    model = Queue
    row: Queue

    def load(self) -> None:
        self.title = self.row.name

    def facts(self) -> dict[str, object]:
        queue = self.row
        return {
            "Workspace": self.workspace_link,
            "Slug": queue.slug,
            "Owner": row_link(queue.owner, queue.owner.email) if queue.owner else "None",
            "Access": "Restricted" if queue.restricted else "Every member",
            **{
                in_words(status): _cases(queue, status, cases) for status, cases in counts([queue.id])[queue.id].items()
            },
        }


def _count_column(status: Status) -> Any:
    @display(description=in_words(status))
    def column(queue: Any) -> str:
        return _cases(queue, status, queue.counts[status])

    return column


class QueueAdmin(Listing):
    heading = "Queues"
    page = QueuePage
    list_display = ("name", "in_workspace", *map(_count_column, Status))
    list_filter = (InWorkspace,)
    list_select_related = ("workspace",)
    search_fields = ("name", "slug")
    search_help_text = "Name or slug"
    ordering = ("workspace__slug", "slug")

    def prepare(self, rows: Sequence[Any]) -> None:
        counted = counts([row.id for row in rows])
        for row in rows:
            row.counts = counted[row.id]
