import signal
import socket
import threading
from types import FrameType

import uvicorn

from casework.asgi import application, waiting_calls
from casework.public_url import remember_web_port
from core import limits, pulses


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        waiting_calls.stopping = True
        super().handle_exit(sig, frame)


def serve_web(listener: socket.socket) -> None:
    remember_web_port(listener.getsockname()[1])
    stopped = threading.Event()
    threading.Thread(target=pulses.beat_until, args=[stopped, pulses.Role.WEB], daemon=True).start()
    # uvicorn raises the signal again once it has stopped; ignoring it lets us clean up and exit with 0.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    config = uvicorn.Config(
        application,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
        ws_max_size=limits.SOCKET_MESSAGE_BYTES,
    )
    _Server(config).run([listener])
    stopped.set()
