"""Notices as one Slack or Teams message. Users' text goes only into elements that neither parses."""

import html
from collections.abc import Sequence
from typing import NamedTuple

from casework.notices.composing import News, one_line
from casework.notices.webhooks.models import Webhook
from casework.public_url import public_url
from core.jsontext import JsonObject

# Teams takes 28 KB, which this many stay under with the longest titles.
LISTED = 8


class Item(NamedTuple):
    title: str
    text: str
    url: str


def message(webhook: Webhook, listed: Sequence[News], total: int) -> JsonObject:
    site = public_url()
    items = [Item(one_line(news.title), one_line(news.text), site + news.path) for news in listed]
    if total > len(items):
        inbox = f"{site}/w/{webhook.workspace.slug}/inbox/?tab=all"
        items.append(Item(f"And {total - len(items):,} more", one_line(f"In {webhook.workspace.name}"), inbox))
    if webhook.kind == Webhook.Kind.TEAMS:
        return _for_teams(items)
    return _for_slack(items, items[0].title if total == 1 else f"{total:,} notices")


def _for_slack(items: Sequence[Item], summary: str) -> JsonObject:
    def block(item: Item) -> JsonObject:
        elements = [
            {"type": "text", "text": item.title, "style": {"bold": True}},
            {"type": "text", "text": f"\n{item.text}\n"},
            {"type": "link", "url": item.url, "text": "Open in Casework"},
        ]
        return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": elements}]}

    return {
        # Shown in notifications. Mentions and links are written in angle brackets.
        "text": html.escape(summary, quote=False),
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": [block(item) for item in items],
    }


def _for_teams(items: Sequence[Item]) -> JsonObject:
    def line(text: str, **look: object) -> JsonObject:
        # A TextRun, unlike a TextBlock, takes no Markdown. It does evaluate {{DATE(...)}}.
        run = {"type": "TextRun", "text": text.replace("{", "{\u200b")} | look
        return {"type": "RichTextBlock", "spacing": "None", "inlines": [run]}

    def container(item: Item) -> JsonObject:
        link = line("Open in Casework", color="Accent", selectAction={"type": "Action.OpenUrl", "url": item.url})
        lines = [line(item.title, weight="Bolder"), line(item.text), link]
        return {"type": "Container", "separator": item is not items[0], "items": lines}

    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.4",
        "body": [container(item) for item in items],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return {"type": "message", "attachments": [attachment]}
