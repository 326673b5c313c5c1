"""Everything in one: the web server, the scheduler, and a worker in a process of its own."""

import gc
import logging
import signal
import subprocess
import sys
import threading
from importlib import import_module
from typing import Any

import waitress
from django.conf import settings
from django.urls import reverse

from mining.errors import InputError
from mining.warming import warm_up
from webcares.accounts.first_owner import welcome_token
from webcares.jobs.presence import present
from webcares.jobs.upkeep import keep_up
from webcares.request_bodies import Channel
from webcares.wsgi import application

log = logging.getLogger(__name__)

THREADS = 8


def run(host: str, port: int, *, web_only: bool = False, path: str = "/") -> None:
    """Serve until Ctrl-C or SIGTERM. `path` is the page that the printed link opens."""
    server = _listen(host, port)
    stopped = threading.Event()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for task in () if web_only else (keep_up, _keep_worker):
        threading.Thread(target=task, args=[stopped], daemon=True).start()
    try:
        _announce(host, server, path)
        threading.Thread(target=warm_up_server, daemon=True).start()
        with present("server"):
            server.run()
    except KeyboardInterrupt:
        pass
    finally:
        # A second signal, as `make` forwards one, ends the process without a traceback.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        stopped.set()


def warm_up_server() -> None:
    """Load what the first slow page would else wait for."""
    celery = import_module("webcares.jobs.celery")
    warm_up()
    import_module("reblog.warming").warm_up()
    celery.connect()
    gc.freeze()  # searching all these modules for garbage would hold up a page by 0.15 s


def _listen(host: str, port: int) -> Any:
    settings.ALLOWED_HOSTS.append(f"[{host}]" if ":" in host else host)
    listeners: dict[int, Any] = {}
    try:
        server = waitress.create_server(
            application,
            listeners,
            host=host,
            port=port,
            threads=THREADS,
            ident="Web-Cares",
            max_request_body_size=settings.MAX_UPLOAD_BYTES,
            clear_untrusted_proxy_headers=False,
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(
            f"Can't listen on {host}:{port}: {cause}. Choose another --host or --port."
        ) from None
    for listener in listeners.values():
        listener.channel_class = Channel
    return server


def _announce(host: str, server: Any, path: str) -> None:
    port = getattr(server, "effective_port", None) or server.effective_listen[0][1]
    name = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    origin = f"http://{name}:{port}"
    print(f"Web-Cares is at {origin}{path} (Ctrl-C stops it)")
    public = settings.PUBLIC_URL or origin
    if token := welcome_token():
        link = reverse("welcome", args=[token]) + ("" if path == "/" else f"?next={path}")
        print(f"Create the owner's account at {public}{link}")
    sys.stdout.flush()


def _keep_worker(stopped: threading.Event) -> None:
    command = [sys.executable, "-P", "-m", "webcares", "worker", "--follow-parent"]
    while not stopped.is_set():
        # A session of its own keeps Ctrl-C away from it; it ends when its pipe closes.
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as worker:
            status = worker.wait()
        if not stopped.wait(1):
            log.warning("The worker ended with status %s, and is started again", status)
