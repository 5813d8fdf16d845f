"""@mentions of agents and queues in a procedure."""

import re

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from casework.console.page import Page
from core.validation import SLUG_PATTERN

# The editor's script is given this pattern too. It leaves email addresses alone.
MENTION = rf"(?<![\w@.])@({SLUG_PATTERN})"


def with_links(page: Page, procedure: str) -> SafeString:
    """Where an agent and a queue share a slug, the agent is meant."""

    def link(slug: str) -> str:
        for route in ("agent", "queue"):
            if name := page.names.get((route, slug)):
                return format_html('<a class="mention" href="{}">@<bdi>{}</bdi></a>', page.url(route, slug), name)
        return f"@{slug}"

    pieces = re.split(MENTION, procedure)
    return SafeString("".join(link(piece) if place % 2 else escape(piece) for place, piece in enumerate(pieces)))
