"""What one socket shows. It runs on a database thread, and reads everything afresh each time."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.middleware import SessionMiddleware
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse
from django.urls import resolve

from casework.console.live.regions import Seen
from casework.console.page import Page
from core.errors import Forbidden, NotFound
from core.jsontext import JsonObject
from workspaces.sharing import access_topic

MARK = "seen."

_sessions = SessionMiddleware(lambda request: HttpResponse())


class Watch:
    """A socket's address is its page's, with the mark of each region added as `seen.NAME`."""

    def __init__(self, scope: Mapping[str, Any]) -> None:
        self.request = request = ASGIRequest({**scope, "method": "GET"}, BytesIO())
        # Browsers send cookies with any site's socket. The port counts too, unlike in Channels' own validator.
        origin = request.headers.get("Origin", "")
        if urlsplit(origin).netloc != request.get_host() and origin not in settings.CSRF_TRUSTED_ORIGINS:
            raise Forbidden("This socket was opened by another site.")
        match = resolve(request.path_info)
        view = getattr(match.func, "view_class", None)
        if view is None or not issubclass(view, Page):
            raise NotFound("There is no live page here.")
        self.page_class: type[Page] = view
        self.arguments = match.kwargs
        marks = request.GET.dict().items()
        self.seen = {name.removeprefix(MARK): Seen(mark) for name, mark in marks if name.startswith(MARK)}

    def refresh(self, held: Mapping[str, Sequence[UUID]]) -> tuple[list[str], dict[str, JsonObject]]:
        """The page's topics, and an update for each region that changed."""
        _sessions.process_request(self.request)
        user = get_user(self.request)
        if not user.is_authenticated:
            raise Forbidden("You are signed out.")
        page = self.page_class(held=held)
        page.setup(self.request, **self.arguments)
        page.open_for(user)
        regions = page.regions().items()
        results = {name: region.since(self.seen.get(name, Seen()), {"page": page}) for name, region in regions}
        topics = [*page.topics(), access_topic(page.workspace)]
        # Only now, so that an outage halfway through marks nothing as seen that was never sent.
        self.seen = {name: seen for name, (seen, _) in results.items()}
        return topics, {name: update for name, (_, update) in results.items() if update}
