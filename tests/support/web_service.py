"""An HTTP server on loopback that records each request as it was on the wire, and answers as told."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from core import jsontext


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes


@dataclass
class Answer:
    # Anything but bytes is sent as JSON.
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class WebService:
    def __init__(self):
        self.requests = []
        # An Answer, or a function from the Request to one. None hangs up.
        self.answer = Answer({"ok": True})
        service = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                service.requests.append(request := Request(self.command, self.path, headers, body))
                answer = service.answer(request) if callable(service.answer) else service.answer
                if answer is None:
                    return
                content = answer.body if isinstance(answer.body, bytes) else jsontext.encode(answer.body)
                with suppress(OSError):
                    self.send_response(answer.status)
                    usual = {"Content-Type": "application/json", "Content-Length": len(content)}
                    for name, value in (usual | answer.headers).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(content)

            do_GET = do_POST = do_PUT = do_DELETE = respond

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()
