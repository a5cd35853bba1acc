"""The same table from one process, a pool and a Dask cluster, and no chart left behind."""

import os
import stat
import subprocess
import sys

import pytest

from cds_service.cohort.spill import spill_in
from fhir_mapping.sorting import Folder
from risk_scores.errors import InputError
from tests.support.commands import periop
from tests.support.deployments import PATIENCE, eventually
from tests.support.operated import cohort, ward, write_export
from tests.support.paths import REPO

FOLDERS = {"Patient/p1": Folder([("Condition", None, b"{}", None)])}


@pytest.fixture
def cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, scheduler_port=0, local_directory=tmp_path / "dask", **on_loopback
    ) as running:
        yield running


def test_two_processes_give_the_same_table_and_counts_as_one(cohort_of, export, out):
    alone = cohort_of(*ward(40), options=["--workers", 1])
    assert len(alone.rows) == 40
    assert cohort(export, out, "pospom", "--workers", 2) == alone


def test_a_dask_cluster_of_two_processes_gives_the_same_table(cohort_of, export, out, cluster):
    alone = cohort_of(*ward(40))
    assert cohort(export, out, "pospom", "--scheduler", cluster.scheduler_address) == alone
    assert cluster.scheduler.n_tasks > 8
    (export / "Condition.ndjson").write_text("{broken\n")
    run = periop("cohort", export, "--score", "pospom", "--out", out, "--scheduler", cluster.scheduler_address)
    assert "Condition.ndjson: line 1 is broken" in run.err


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("tcp://scheduler.invalid:8786", "only over tls://"),
        ("scheduler.invalid:8786", "only over tls://"),
        ("tls://scheduler.invalid:8786", "ca-file"),
        ("http://scheduler.invalid", "is not an address"),
    ],
)
def test_charts_leave_loopback_only_over_tls(export, out, monkeypatch, address, cause):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(distributed, "Client", lambda *_, **__: pytest.fail("it would have connected"))
    run = periop("cohort", write_export(export, ward(1)), "--score", "pospom", "--out", out, "--scheduler", address)
    assert cause in run.err


def test_only_its_owner_can_open_the_spill(tmp_path):
    with spill_in(tmp_path, 1) as spill:
        assert stat.S_IMODE(spill.folder.stat().st_mode) == 0o700
    assert not list(tmp_path.iterdir())


def test_a_task_that_ran_twice_counts_once_and_one_that_was_lost_is_noticed(tmp_path):
    with spill_in(tmp_path, 1) as spill:
        for _ in range(2):
            spill.write(7, FOLDERS, {})
        assert spill.read(0, expected=1) == FOLDERS
        with pytest.raises(InputError, match="is not there"):
            spill.read(0, expected=2)


def test_a_run_that_is_terminated_removes_its_spill(tmp_path, out):
    os.mkfifo(never_written := tmp_path / "pipe.ndjson")
    (spill := tmp_path / "spill").mkdir()
    arguments = "cohort", never_written, "--score", "pospom", "--out", out, "--spill", spill
    with subprocess.Popen([sys.executable, "-m", "cds_service", *arguments], cwd=REPO) as process:
        try:
            with never_written.open("wb"):  # opens once the run has begun to read
                assert eventually(lambda: list(spill.iterdir()))
                process.terminate()
                assert process.wait(PATIENCE) == 143
        finally:
            process.kill()
    assert not list(spill.iterdir())
