"""The API over HTTP from this process, through a relay that tests can make fail."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
from django.core.wsgi import get_wsgi_application
from django.db import connection

# Carries the call out, then hangs up in place of answering.
LOSE_REPLY = "lose the reply"


def refusal(status, code, **headers):
    return httpx2.Response(status, content=json.dumps({"code": code, "detail": f"Refused: {code}."}), headers=headers)


class Relay:
    def __init__(self):
        self.calls = []
        self.faults = {}
        self._api = httpx2.WSGITransport(get_wsgi_application())
        relay = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = httpx2.Request(
                    self.command, relay.url + self.path, headers=self.headers.items(), content=body
                )
                if (reply := relay.answer(request)) is None:
                    self.close_connection = True
                    return
                self.send_response(reply.status_code)
                for name, value in ({**reply.headers} | {"content-length": len(reply.content)}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.content)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

            def handle(self):
                with suppress(ConnectionError):
                    super().handle()
                connection.close()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket.listen(128)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def fail(self, ending, *faults):
        """The next calls whose path ends so get these in turn: LOSE_REPLY, a reply, or a function to call first."""
        self.faults.setdefault(ending, []).extend(faults)

    def sent(self, ending):
        return [call for call in self.calls if call.url.path.endswith(ending)]

    def answer(self, request):
        self.calls.append(request)
        due = (faults.pop(0) for ending, faults in self.faults.items() if faults and request.url.path.endswith(ending))
        fault = next(due, None)
        if isinstance(fault := fault() if callable(fault) else fault, httpx2.Response):
            return fault
        reply = self._api.handle_request(request)
        reply.read()
        return None if fault == LOSE_REPLY else reply

    def close(self):
        self._server.shutdown()
        self._server.server_close()
