"""A model server on loopback that says what a test tells it to, in OpenAI's or Anthropic's format."""

import itertools
import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_call_ids = itertools.count(1)


@dataclass
class Call:
    tool: str
    # Text is sent as it is, so it may be broken JSON or hold exact digits.
    arguments: dict | str


def call(tool, /, **arguments):
    return Call(tool, arguments)


@dataclass
class HttpReply:
    status: int
    body: dict | str = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


@dataclass
class Heard:
    """One request to the model."""

    path: str
    headers: dict
    body: dict

    def _texts(self, role):
        return [message["content"] for message in self.body["messages"] if message["role"] == role]

    @property
    def turn(self):
        return len(self._texts("assistant"))

    @property
    def instructions(self):
        return self._texts("system")[0]

    @property
    def case_text(self):
        return self._texts("user")[0]

    @property
    def case(self):
        return json.loads(self.case_text)["case"]

    @property
    def results(self):
        return [json.loads(text) for text in self._texts("tool")]

    @property
    def tools(self):
        return {tool["function"]["name"]: tool["function"]["parameters"] for tool in self.body["tools"]}


def _as_openai(text, calls, model):
    tool_calls = [
        {
            "id": f"call_{next(_call_ids)}",
            "type": "function",
            "function": {
                "name": each.tool,
                "arguments": each.arguments if isinstance(each.arguments, str) else json.dumps(each.arguments),
            },
        }
        for each in calls
    ]
    message = {"role": "assistant", "content": text} | ({"tool_calls": tool_calls} if calls else {})
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 1_800_000_000,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100},
    }


def _as_anthropic(text, calls, model):
    uses = [{"type": "tool_use", "id": f"toolu_{next(_call_ids)}", "name": c.tool, "input": c.arguments} for c in calls]
    return {
        "id": "reply",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": uses or [{"type": "text", "text": text}],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 1000, "output_tokens": 100},
    }


class ScriptedModel:
    def __init__(self):
        self.heard = []
        self.reports_usage = True
        self.script = lambda heard: call("complete_case")
        self.released = threading.Event()
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                heard = Heard(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
                model.heard.append(heard)
                reply = model._answer(heard)
                content = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
                with suppress(OSError):
                    self.send_response(reply.status)
                    for name, value in ({"Content-Type": "application/json"} | reply.headers).items():
                        self.send_header(name, value)
                    self.send_header("Content-Length", str(len(content)))
                    self.end_headers()
                    self.wfile.write(content)

            def log_message(self, *arguments):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 1024

        self.server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/v1"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def says(self, *replies):
        """One reply for each turn of a conversation; the last is repeated."""

        def script(heard):
            reply = replies[min(heard.turn, len(replies) - 1)]
            return reply(heard) if callable(reply) else reply

        self.script = script

    def once_released(self, reply):
        def hang(heard):
            self.released.wait(120)
            return reply

        return hang

    def _answer(self, heard):
        said = self.script(heard)
        if isinstance(said, HttpReply):
            return said
        text, calls = (said, []) if isinstance(said, str) else (None, said if isinstance(said, list) else [said])
        shape = _as_anthropic if "/messages" in heard.path else _as_openai
        body = shape(text, calls, heard.body["model"])
        return HttpReply(200, body if self.reports_usage else body | {"usage": None})

    def connect(self, tenant, **settings):
        connection = {"kind": "model", "provider": "openai-compatible", "url": self.url, "model": "scripted"}
        return tenant.call("PUT", "/connections/main", connection | settings)

    def close(self):
        self.released.set()
        self.server.shutdown()
        self.server.server_close()
