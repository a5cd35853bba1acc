"""Run the tasks on a Dask cluster. Rows pass between its machines, so beyond loopback it must speak TLS."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import distributed

from cds_service.addresses import is_loopback
from cds_service.cohort.workers import Workers
from risk_scores.errors import InputError

_WAIT_SECONDS = 15

_dask: Any = distributed  # few of its functions have types


class _Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        threads = client.nthreads()
        for address in threads:
            _require_private(address, "A worker at")
        self.count: int = sum(threads.values())

    def map[A, R](self, task: Callable[[A], R], arguments: Iterable[A]) -> Iterator[R]:
        submitted = (self._client.submit(task, one, pure=False) for one in arguments)
        return (done.result() for done in _dask.as_completed(submitted, loop=self._client.loop))


@contextmanager
def on_cluster(address: str) -> Iterator[Workers]:
    """Certificates come from Dask's own configuration. Leaving the block cancels the tasks that have not begun."""
    _require_private(address, "The scheduler at")
    security = _dask.Security(require_encryption=address.startswith("tls://"))
    if security.require_encryption and not (security.tls_ca_file and security.tls_client_cert):
        raise InputError("TLS needs distributed.comm.tls.ca-file and .client.cert in Dask's configuration.")
    try:
        with _dask.Client(address, security=security, timeout=_WAIT_SECONDS, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=_WAIT_SECONDS)
            yield _Cluster(client)
    except (OSError, distributed.KilledWorker, distributed.CancelledError) as error:
        raise InputError(f"The Dask cluster at {address} failed: {str(error).partition('\n')[0]}") from None


def _require_private(address: str, whose: str) -> None:
    try:
        url = urlsplit(address if "://" in address else f"tcp://{address}")
        is_address = url.scheme in {"tcp", "tls"} and url.hostname and url.port and "@" not in url.netloc
    except ValueError:
        is_address = False
    if not is_address:
        raise InputError(f"{address!r} is not an address such as tls://scheduler.example.org:8786.")
    if url.scheme != "tls" and not is_loopback(url.hostname):
        raise InputError(f"{whose} {address} is beyond loopback, and patient data goes there only over tls://.")
