"""Tags and filters that every template has, as builtins."""

import re
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

from django import template
from django.template import Context
from django.templatetags.static import static
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from agents.models import Agent
from agents.requests.audience import spell_addressees
from agents.specs import ENDINGS
from casework.console import wording
from casework.console.page import Page
from casework.console.values import ROOMS, Drawing
from core import durations

# Every sheet is on every page. base.css is a cascade layer, so the others win over it in any order.
STYLESHEETS = sorted(f"console/css/{path.name}" for path in Path(__file__).parent.glob("static/console/css/*.css"))

register = template.Library()
register.filter("in_words", wording.in_words)
register.filter("addressees", spell_addressees)


@register.simple_tag(takes_context=True)
def at(context: Context, name: str, *args: object) -> str:
    """Like `url`, within the page's workspace."""
    page: Page = context["page"]
    return page.url(name, *args)


@register.simple_tag(takes_context=True)
def link(context: Context, route: str, slug: str) -> SafeString:
    """A queue or an agent, by name. A slug that names none stays text."""
    page: Page = context["page"]
    if (name := page.names.get((route, slug))) is None:
        return format_html("{}", slug)
    return format_html('<a class="name" href="{}"><bdi>{}</bdi></a>', page.url(route, slug), name)


@register.simple_tag(takes_context=True)
def name(context: Context, route: str, slug: str) -> SafeString:
    """As `link`, for a place where no link can go."""
    page: Page = context["page"]
    return format_html("{}", page.names.get((route, slug), slug))


@register.simple_tag(takes_context=True)
def run_link(context: Context, run_id: UUID, agent_id: UUID | None, text: str = "run") -> SafeString:
    """A run of a restricted agent is mentioned to all who see its case, but opens only for some."""
    page: Page = context["page"]
    if agent_id in page.actor.barred(Agent):
        return format_html("{}", text)
    return format_html('<a href="{}">{}</a>', page.url("run", run_id), text)


@register.simple_tag(takes_context=True)
def links(context: Context, route: str, slugs: list[str]) -> SafeString:
    return format_html_join(", ", "{}", ([link(context, route, slug)] for slug in slugs))


@register.simple_tag
def stylesheets() -> SafeString:
    return format_html_join("", '<link rel="stylesheet" href="{}">', ([static(name)] for name in STYLESHEETS))


@register.simple_tag(takes_context=True)
def region(context: Context, name: str) -> SafeString:
    page: Page = context["page"]
    return page.regions()[name].draw(name, {"page": page})


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon icon-{0}" aria-hidden="true"><use href="#icon-{0}"/></svg>', name)


@register.simple_tag
def status_icon(status: str) -> SafeString:
    return icon(wording.LOOKS.get(status, status))


@register.simple_tag
def status(status: str) -> SafeString:
    return format_html('<span class="status">{}{}</span>', status_icon(status), wording.in_words(status))


@register.simple_tag
def when(time: datetime | str, precision: str = "minute") -> SafeString:
    """In UTC, until the browser rewrites it in the viewer's zone."""
    time = (datetime.fromisoformat(time) if isinstance(time, str) else time).astimezone(UTC)
    text = time.strftime("%Y-%m-%d %H:%M:%S UTC" if precision == "second" else "%Y-%m-%d %H:%M UTC")
    return format_html(
        '<time datetime="{}" data-precision="{}">{}</time>', time.isoformat(timespec="seconds"), precision, text
    )


@register.simple_tag
def fields(value: Any, url: str = "", *path: str, room: str = "brief", start: int = 0) -> SafeString:
    """`url` is the value page that holds all of it, and `path` leads from that page's root to `value`."""
    return Drawing(ROOMS[room if url else "all"], url).draw(value, path, start=start)


@register.filter
def dollars(amount: Decimal | float) -> str:
    """With its cents, and any smaller part: one model call may cost a fraction of a cent."""
    return "$" + re.sub(r"0{1,4}$", "", f"{amount:,.6f}")


@register.filter
def lasting(seconds: float | None) -> str:
    return "–" if seconds is None else durations.roughly(seconds)


@register.filter
def percent(share: float | None) -> str:
    return "–" if share is None else f"{round(share * 100, 1):g}%"


@register.filter
def cause_in_words(cause: str) -> str:
    return wording.CAUSES.get(cause) or wording.in_words(cause)


@register.filter
def ending_of(rule: dict[str, Any]) -> Any:
    return next((rule[ending] for ending in ENDINGS if ending in rule), None)
