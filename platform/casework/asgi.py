"""The web process's application.

Views run on a fixed set of threads that keep their database connections and prepared statements. Django's own ASGI
handler would start a thread and a connection for every request.
"""

import os
from typing import Any

from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casework.settings")
_django: Any = get_wsgi_application()

from casework.console.sockets import socket_application  # noqa: E402
from casework.web.downloads import leaving_streams, sending_streams  # noqa: E402
from casework.web.waiting import WaitingCalls  # noqa: E402

VIEW_THREADS = 8

_views: Any = WSGIMiddleware(leaving_streams(_django), workers=VIEW_THREADS)
waiting_calls = WaitingCalls(_views)
_protocols: dict[str, Any] = {"http": sending_streams(waiting_calls), "websocket": socket_application}
application = ProtocolTypeRouter(_protocols)
