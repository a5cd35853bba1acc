"""Run the application on Granian: worker processes, each with threads for the calls that wait on FHIR."""

import gc
import logging
import os
import signal
import socket
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import flask
from granian import Granian
from granian.constants import Interfaces
from granian.http import HTTP1Settings, HTTP2Settings

from cds_service.app import create_app
from cds_service.logs import LOGGING
from cds_service.metrics import SHARED_FOLDER
from cds_service.settings import Settings
from cds_service.smart.sealing import service_key
from cds_service.storage.database import Database, StorageError
from cds_service.storage.store import Store
from fhir_mapping.orders import prepare_orders
from risk_scores.errors import InputError

_SPARE_THREADS = 16
"""Beyond every EHR's share, so that a refusal or a health check never waits."""

_SHARES_OF_THE_APP = 2
"""Its launches and calculator, and its sessions' pages."""

_STOPPING_SECONDS = 30
"""Beyond the deadline of a call's reads: time for a launch or a save to end."""

_SHARED_MEMORY = Path("/dev/shm")
_PURGE_EVERY_SECONDS = 60
_WAKE_EVERY_SECONDS = 1
_MALLOC = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}
"""Has glibc reuse one body's memory for the next. Otherwise each thread keeps a heap, and faults its pages in."""

_log = logging.getLogger(__name__)


def claim_port(host: str, port: int) -> None:
    """Granian would share a port with another of its kind, and each would get half of the calls."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}.") from None


def serve(settings: Settings, host: str, port: int, workers: int, *, no_auth: bool) -> None:
    """Until SIGTERM or SIGINT, after which the calls under way are answered."""
    claim_port(host, port)
    threads = settings.max_concurrent_calls * (max(1, len(settings.ehr)) + _SHARES_OF_THE_APP) + _SPARE_THREADS
    with ExitStack() as stack:
        with closing(Database(settings.database_url, for_calls=False)) as database:
            if database.is_in_memory:
                settings, workers = _in_memory(settings, workers, stack)
        settings = _prepared(settings)
        counts = stack.enter_context(tempfile.TemporaryDirectory(prefix="periop-metrics-"))
        os.environ.update({**_MALLOC, **os.environ, SHARED_FOLDER: counts})  # the workers inherit it
        # Granian warns of so many threads, but ours mostly wait on the FHIR server.
        logging.getLogger("_granian").addFilter(lambda record: "Python threads" not in record.getMessage())
        server = Granian(
            "periop",
            host,
            port,
            interface=Interfaces.WSGI,
            workers=workers,
            blocking_threads=threads,
            backpressure=threads,
            backpressure_timeout=250,
            http2_settings=HTTP2Settings(max_headers_size=HTTP1Settings.max_buffer_size),  # and not 16 MB a stream
            websockets=False,
            respawn_failed_workers=True,
            respawn_interval=1,
            workers_kill_timeout=int(settings.fhir_deadline_seconds) + _STOPPING_SECONDS,
            log_dictconfig=LOGGING,
        )
        server.serve(target_loader=partial(_load, settings, no_auth), wrap_loader=False)


def _in_memory(settings: Settings, workers: int, stack: ExitStack) -> tuple[Settings, int]:
    """Any worker may get any step of a launch, so they share one database, or else there is one worker."""
    changes: dict[str, object] = {"retention_days": min(settings.retention_days, 1)}
    if workers > 1 and os.access(_SHARED_MEMORY, os.W_OK):
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="periop-", dir=_SHARED_MEMORY))
        return settings.model_copy(update=changes | {"database_url": f"sqlite:///{folder}/periop.db"}), workers
    return settings.model_copy(update=changes), 1


def _prepared(settings: Settings) -> Settings:
    """The workers are handed the key, so that one can start while the database is away."""
    with closing(Database(settings.database_url, for_calls=False)) as database:
        database.upgrade()
        return settings.model_copy(update={"session_key": service_key(settings, Store(database))})


def _load(settings: Settings, no_auth: bool) -> flask.Flask:
    store = Store(Database(settings.database_url))
    app = create_app(settings, store, no_auth=no_auth)
    threading.Thread(target=_keep_purging, args=(store, settings), daemon=True).start()
    _heed_signals_on_any_thread()
    prepare_orders()
    gc.freeze()  # the tables live for ever, so no collection need walk them
    return app


def _heed_signals_on_any_thread() -> None:
    """A busy thread may catch SIGTERM, but only the main one runs its handler, and Granian leaves that asleep."""
    if sys.platform == "win32":
        return
    main_thread = threading.get_ident()

    def keep_waking() -> None:
        while True:
            time.sleep(_WAKE_EVERY_SECONDS)
            signal.pthread_kill(main_thread, signal.SIGURG)

    signal.signal(signal.SIGURG, lambda *_: None)
    threading.Thread(target=keep_waking, daemon=True).start()


def _keep_purging(store: Store, settings: Settings) -> None:
    while True:
        try:
            store.purge(settings.retention_days, settings.entry_retention_days)
        except StorageError as error:
            _log.error("old records could not be deleted", extra={"facts": {"cause": str(error)}})
        time.sleep(_PURGE_EVERY_SECONDS)
