import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import click

from casework import startup
from casework.supervisor import limit_memory, stop_on_signal, supervise, when_orphaned

PROCESS_GIGABYTES = 6

port_option = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
host_option = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
supervised_option = click.option("--supervised", is_flag=True, hidden=True)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise click.ClickException(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from error


@contextmanager
def _one_process(supervised: bool) -> Iterator[None]:
    if supervised:
        when_orphaned(lambda: os.kill(os.getpid(), signal.SIGTERM))
    with startup.application(migrated=supervised):
        limit_memory(PROCESS_GIGABYTES)
        yield


def _serve_all(host: str, port: int, prepare: Callable[[threading.Event], Callable[[], None]]) -> None:
    """`prepare` runs once the database is ready, and returns what to do once the pages answer."""
    stop = stop_on_signal()
    with _listen(host, port) as listener, startup.application() as cluster:
        from casework.public_url import remember_web_port

        remember_web_port(listener.getsockname()[1])
        supervise(listener, cluster, stop, prepare(stop))


@click.command()
@port_option
@host_option
def serve(port: int, host: str) -> None:
    """Migrate, then run web, dispatcher and runner, with a private database unless DATABASE_URL is set."""

    def prepare(stop: threading.Event) -> Callable[[], None]:
        from casework.public_url import public_url

        url = public_url()
        return lambda: click.echo(f"Casework is ready at {url}")

    _serve_all(host, port, prepare)


@click.command()
@port_option
@host_option
@click.option(
    "--model",
    help="Follow written procedures with this model: openai:NAME, anthropic:NAME or, with --model-url, NAME."
    " Its key is read from CASEWORK_MODEL_KEY.",
)
@click.option("--model-url", help="The address of an OpenAI-compatible service, such as http://127.0.0.1:8080/v1.")
def demo(port: int, host: str, model: str | None, model_url: str | None) -> None:
    """Serve a sample workspace, with complaints arriving as you watch."""
    if model_url and not model:
        raise click.UsageError("--model-url needs --model, the name of a model there.")
    bank = _listen("127.0.0.1", 0)
    bank_host = f"127.0.0.1:{bank.getsockname()[1]}"
    # The operator typed the model's address, so it may be a private one.
    allowed = [os.environ.get("CASEWORK_PRIVATE_HOSTS", ""), bank_host, urlsplit(model_url or "").netloc]
    os.environ["CASEWORK_PRIVATE_HOSTS"] = ",".join(allowed)

    def prepare(stop: threading.Event) -> Callable[[], None]:
        from casework.demo.setting_up import Demo, serve_bank

        key = os.environ.get("CASEWORK_MODEL_KEY", "")
        sample = Demo(bank_url=f"http://{bank_host}/mcp", model=model, model_url=model_url, model_key=key)
        threading.Thread(target=serve_bank, args=[bank], daemon=True).start()

        def begin() -> None:
            click.echo(sample.welcome())
            threading.Thread(target=sample.send_complaints, args=[stop], daemon=True).start()

        return begin

    _serve_all(host, port, prepare)


@click.command()
@port_option
@host_option
@supervised_option
@click.option("--fd", type=int, hidden=True)
def web(port: int, host: str, supervised: bool, fd: int | None) -> None:
    """Serve the pages, the API and live updates."""
    with _listen(host, port) if fd is None else socket.socket(fileno=fd) as listener, _one_process(supervised):
        from casework.web.server import serve_web

        serve_web(listener)


@click.command()
@supervised_option
def dispatcher(supervised: bool) -> None:
    """Claim cases for rules and model agents, and do the chores."""
    stop = stop_on_signal()
    with _one_process(supervised):
        from casework.dispatcher.guard import guard_cluster

        guard_cluster(stop)


@click.command()
@supervised_option
def runner(supervised: bool) -> None:
    """Carry model runs."""
    with _one_process(supervised):
        import uvloop

        from agents.runner.service import serve_until_signal

        uvloop.run(serve_until_signal())
