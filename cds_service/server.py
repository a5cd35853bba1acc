"""Run the application on Granian: worker processes, each with threads for the calls that wait on FHIR."""

import gc
import logging
import os
import socket
import tempfile
import threading
import time
from contextlib import closing
from functools import partial

import flask
from granian import Granian
from granian.constants import Interfaces

from cds_service.app import create_app
from cds_service.logs import LOGGING
from cds_service.metrics import SHARED_FOLDER
from cds_service.settings import Settings
from cds_service.smart.registrations import Registrations
from cds_service.smart.sealing import service_seal
from cds_service.storage.database import Database, StorageError
from cds_service.storage.store import Store
from fhir_mapping.orders import prepare_orders
from risk_scores.errors import InputError

_SPARE_THREADS = 16
"""Beyond every EHR's share, so that a refusal or a health check never waits."""

_SHARES_OF_THE_APP = 2
"""Its launches, and its pages."""

_PURGE_EVERY_SECONDS = 60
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
    with closing(Database(settings.database_url, for_calls=False)) as database:
        database.upgrade()
    # A fault in the app's keys is told here, once, and not by each worker.
    Registrations(settings, no_auth=no_auth)
    service_seal(settings, no_auth=no_auth)
    threads = settings.max_concurrent_calls * (max(1, len(settings.ehr)) + _SHARES_OF_THE_APP) + _SPARE_THREADS
    with tempfile.TemporaryDirectory(prefix="periop-metrics-") as counts:
        os.environ.update({**_MALLOC, **os.environ, SHARED_FOLDER: counts})  # the workers inherit it
        server = Granian(
            "periop",
            host,
            port,
            interface=Interfaces.WSGI,
            workers=workers,
            blocking_threads=threads,
            backpressure=threads,
            backpressure_timeout=250,
            websockets=False,
            respawn_failed_workers=True,
            respawn_interval=1,
            workers_kill_timeout=int(settings.fhir_deadline_seconds) + 10,
            log_dictconfig=LOGGING,
        )
        server.serve(target_loader=partial(_load, settings, no_auth), wrap_loader=False)


def _load(settings: Settings, no_auth: bool) -> flask.Flask:
    database = Database(settings.database_url)
    store = Store(database)
    app = create_app(settings, store, no_auth=no_auth)
    days = min(settings.retention_days, 1) if database.is_in_memory else settings.retention_days
    threading.Thread(target=_keep_purging, args=(store, days), daemon=True).start()
    prepare_orders()
    gc.freeze()  # the tables live for ever, so no collection need walk them
    return app


def _keep_purging(store: Store, retention_days: float) -> None:
    while True:
        try:
            store.purge(retention_days)
        except StorageError as error:
            _log.error("old records could not be deleted", extra={"facts": {"cause": str(error)}})
        time.sleep(_PURGE_EVERY_SECONDS)
