from collections.abc import Sequence

from casework.console.page import Page
from core.jsontext import JsonObject
from queues.models import Case, CaseContent
from queues.vocabulary import Priority


def case_rows(page: Page, cases: Sequence[Case]) -> list[JsonObject]:
    """For components/case_row.html. Unlike `describe_cases`, it leaves the data unread."""
    contents = page.actor.visible(CaseContent).only("title", "key", "labels").in_bulk([case.id for case in cases])
    return [
        {
            "id": case.id,
            "title": content.title,
            "key": content.key,
            "labels": content.labels,
            "status": case.status,
            "priority": Priority(case.priority).name.lower(),
            "agent": agent.name if (agent := page.agents_by_id.get(case.agent_id)) else "",
            "created_at": case.created_at,
        }
        for case in cases
        if (content := contents.get(case.id))
    ]
