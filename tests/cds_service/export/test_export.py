"""`periop export` against a stand-in server: the job, its files, and what is whole."""

import gzip
import json
import signal
import stat
import subprocess
import sys
import threading
import time
from email.utils import formatdate

import pytest

from cds_service.export import transport
from cds_service.export.manifest import NOT_FINISHED, Standing, read_coverage
from tests.support.bulk_server import ndjson
from tests.support.exports import FILES, KICK_OFF, SITE, contents, export, incomplete
from tests.support.fhir_server import hang, hang_up, reply
from tests.support.paths import REPO
from tests.support.resources import asa, outcome


def test_an_export_holds_the_servers_bytes_in_private_files_and_is_then_released(bulk, out):
    summary = export(bulk, out, "--json").json
    assert contents(out) == sorted(FILES.values())
    assert summary["complete"]
    size = len(FILES["Condition-1"] + FILES["Condition-2"])
    assert summary["types"]["Condition"] == {"status": "complete", "files": 2, "bytes": size}
    assert read_coverage(out, SITE).of("Procedure").standing is Standing.EMPTY
    assert {stat.S_IMODE(path.stat().st_mode) for path in out.iterdir()} == {0o600}
    assert stat.S_IMODE(out.stat().st_mode) == 0o700
    assert len(bulk.asked("/status", "DELETE")) == 1
    again = export(bulk, out)
    assert (again.status, len(bulk.asked(KICK_OFF))) == (0, 1)
    assert "Nothing was fetched" in again.err


def test_only_the_types_that_the_scores_need_are_asked_for_or_fetched(bulk, out):
    bulk.files |= {"Claim-1": b"{}", "../Escape-1": b"{}"}
    assert export(bulk, out, "--group", "a b/c", "--without", "Appointment").status == 0
    [request] = bulk.asked("/fhir/Group/a%20b%2Fc/$export")
    assert request.headers["Prefer"] == "respond-async"
    assert request.query["_type"] == (
        "Patient,Condition,Encounter,MedicationAdministration,MedicationRequest,MedicationStatement,Observation,"
        "Procedure,ServiceRequest,Location,Medication"
    )
    assert len(bulk.asked("/files")) == len(FILES)
    assert read_coverage(out, SITE).of("Appointment").standing is Standing.NOT_ASKED


def test_field_report_20_a_throttled_file_is_retried_and_a_lost_one_is_never_empty(bulk, out):
    bulk.files = {"Patient-1": FILES["Patient-1"], "Condition-1": FILES["Condition-1"]}
    bulk.files |= {f"Observation-{number}": ndjson(asa(2)) for number in range(198)}
    bulk.faults["/files/Observation-100"] = [reply(b"", 429, {"Retry-After": "1"})]
    bulk.faults["/files/Condition-1"] = reply(b"Bad gateway for Jane Madeup", 502)
    run = export(bulk, out)
    first, second = bulk.asked("/files/Observation-100")
    assert second.time - first.time >= 1
    assert not [one for one in bulk.asked("/files") if first.time + 0.5 < one.time < first.time + 1]
    assert (run.status, len(contents(out))) == (1, 199)
    assert incomplete(out) == {"Condition": "a file could not be fetched: the server answered 502"}
    assert "incomplete" in run.err
    record = (out / "periop-export.json").read_text()
    assert json.loads(record)["complete"] is False
    assert not [secret for secret in ("Madeup", "signature") if secret in run.out + run.err + record]
    assert not bulk.asked("/status", "DELETE")

    bulk.faults.clear()
    bulk.requests.clear()
    assert export(bulk, out).status == 0
    assert [one.path for one in bulk.asked("/files")] == ["/files/Condition-1"]
    assert (incomplete(out), len(contents(out))) == ({}, 200)


def _stalls_halfway(reached):
    def fault(handler):
        handler.send(FILES["Condition-2"][:100], headers={"Content-Length": 10_000})
        reached.set()
        hang(handler)

    return fault


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_an_interrupted_export_is_marked_incomplete_and_resumes_where_it_was(bulk, out, stop, status):
    bulk.faults["/files/Condition-2"] = [_stalls_halfway(reached := threading.Event())]
    interruptible = "from signal import *; signal(2, default_int_handler); from cds_service.cli import main; main()"
    command = [sys.executable, "-c", interruptible, "export", bulk.url, "--out", out, "--parallel", "1"]
    with subprocess.Popen(command, cwd=REPO, stderr=subprocess.DEVNULL) as process:
        try:
            assert reached.wait(60)
            assert "Another export is writing" in export(bulk, out).err
            process.send_signal(stop)
            assert process.wait(8) == status
        finally:
            process.kill()
    assert contents(out) == sorted([FILES["Patient-1"], FILES["Condition-1"]])
    assert incomplete(out)["Condition"] == incomplete(out)["Procedure"] == NOT_FINISHED

    bulk.requests.clear()
    bulk.signature = "second-signature"
    assert export(bulk, out).status == 0
    assert [one.path for one in bulk.requests] == ["/status", "/files/Condition-2", "/status"]
    assert (contents(out), len(list(out.iterdir()))) == (sorted(FILES.values()), len(FILES) + 1)


def test_the_folder_is_marked_incomplete_before_the_first_request(bulk, out):
    seen = []
    bulk.faults[KICK_OFF] = lambda handler: (seen.append(incomplete(out)["Condition"]), handler.answer())
    export(bulk, out)
    assert seen == [NOT_FINISHED]


def test_polling_waits_as_told_and_outlasts_passing_faults(bulk, out):
    def until_a_date(handler):
        handler.send(b"", 202, {"Retry-After": formatdate(time.time() + 1.5, usegmt=True), "X-Progress": "50%"})

    passing = [
        reply(b"<html>", 500),
        *(reply(outcome("error", code), 500) for code in ("transient", "exception")),
        hang_up,
    ]
    bulk.faults["/status"] = [until_a_date, *[reply(b"", 429)] * 8, reply(b"", 202, {"Retry-After": "soon"}), *passing]
    assert export(bulk, out).status == 0
    first, second, *rest = bulk.asked("/status")
    assert second.time - first.time >= 0.45
    assert len(rest) == 13


def test_a_failed_job_keeps_the_servers_words_out_of_the_message_and_is_begun_again(bulk, out):
    failure = outcome("error", "exception")
    failure["issue"][0]["diagnostics"] = "Jane Madeup"
    bulk.faults["/status"] = [reply(failure, 500)] * 2 * transport.ATTEMPTS
    run = export(bulk, out)
    assert "the export failed on the server" in run.err
    assert "Madeup" not in run.err
    assert "Madeup" in (out / "periop-export-refusal.txt").read_text()
    assert (export(bulk, out).status, len(bulk.asked(KICK_OFF))) == (0, 2)


def _refusal(words):
    refusal = outcome("error", "not-supported")
    refusal["issue"][0]["diagnostics"] = words
    return reply(refusal, 400)


def test_a_server_that_takes_no_list_of_types_is_asked_without_and_its_silence_is_not_empty(bulk, out):
    bulk.faults[KICK_OFF] = [_refusal("Patient/$export has no parameter _type")]
    assert export(bulk, out).status == 1
    assert ["_type" in one.query for one in bulk.asked(KICK_OFF)] == [True, False]
    assert contents(out) == sorted(FILES.values())
    assert "takes no list of types" in incomplete(out)["Procedure"]
    assert "Condition" not in incomplete(out)


def test_a_type_that_the_server_refuses_is_named_and_nothing_wider_is_asked(bulk, out):
    bulk.faults[KICK_OFF] = [_refusal("Unsupported _type: MedicationStatement")]
    assert "add --without MedicationStatement." in export(bulk, out).err
    assert len(bulk.asked(KICK_OFF)) == 1
    assert export(bulk, out, "--without", "MedicationStatement").status == 0


def test_a_report_is_read_as_bulk_data_4_lists_it(bulk, out):
    bulk.files["OperationOutcome-1"] = ndjson(outcome("error", "processing"))
    bulk.manifest = {"error": None, "outcome": [{"url": bulk.listing()["error"][0]["url"]}]}
    assert export(bulk, out).status == 1
    assert incomplete(out)["Condition"] == "the server reported an error"


def test_files_of_two_exports_never_mix(bulk, out):
    bulk.faults["/files/Condition-2"] = reply(b"", 404)
    export(bulk, out)
    assert "another server, group" in export(bulk, out, "--group", "other").err
    bulk.faults["/status"] = reply(b"", 404)
    assert "no longer has this export" in export(bulk, out).err
    assert (len(bulk.asked(KICK_OFF)), set(incomplete(out))) == (1, {"Condition"})


def test_a_manifest_that_reports_errors_is_not_a_success(bulk, out):
    bulk.files["OperationOutcome-1"] = ndjson(outcome("error", "processing"))
    assert export(bulk, out).status == 1
    assert incomplete(out)["Condition"] == "the server reported an error"
    assert set(out.glob("OperationOutcome.*")) < read_coverage(out, SITE).ours


def test_a_report_that_cannot_be_fetched_leaves_every_type_in_doubt(bulk, out):
    bulk.files["OperationOutcome-1"] = b""
    bulk.faults["/files/OperationOutcome-1"] = reply(b"", 404)
    assert export(bulk, out).status == 1
    assert {"Patient", "Condition", "Procedure"} <= set(incomplete(out))


@pytest.mark.parametrize(
    "fault",
    [
        reply(b"<html>Please sign in</html>"),
        reply(FILES["Condition-2"][:-20]),
        reply(FILES["Condition-1"], headers={"Content-Length": 5000}),
        reply(gzip.compress(FILES["Condition-2"])[:-20]),
        reply(outcome("error", "exception")),
        reply(b"", 202),
        reply(b"", 307, {"Location": "/files/Condition-2"}),
        reply(b"", 307, {"Location": "file:///nothing"}),
        reply(b"", 429, {"Retry-After": "86400"}),
    ],
    ids=["page", "cut", "dropped", "cut gzip", "outcome", "pending", "loop", "not http", "long wait"],
)
def test_what_is_not_the_whole_file_is_not_kept(bulk, out, fault):
    bulk.faults["/files/Condition-2"] = fault
    assert export(bulk, out).status == 1
    assert set(incomplete(out)) == {"Condition"}
    assert len(list(out.iterdir())) == len(FILES)


def test_a_file_with_fewer_lines_than_listed_is_not_whole(bulk, out):
    bulk.manifest = {"output": [one | {"count": 2} for one in bulk.listing()["output"][1:]]}
    assert export(bulk, out).status == 1
    assert contents(out) == [FILES["Condition-2"]]


def test_a_file_that_is_later_lost_or_cut_short_is_noticed(bulk, out):
    export(bulk, out)
    next(out.glob("Patient.*")).unlink()
    next(out.glob("Condition.*")).write_bytes(b"")
    assert set(incomplete(out)) == {"Patient", "Condition"}
    assert export(bulk, out).status == 1


def test_gzip_is_understood_as_an_encoding_and_as_a_file(bulk, out):
    bulk.faults["/files/Patient-1"] = reply(gzip.compress(FILES["Patient-1"]), headers={"Content-Encoding": "gzip"})
    bulk.files["Condition-1"] = gzip.compress(FILES["Condition-1"])
    assert export(bulk, out).status == 0
    assert contents(out) == sorted([FILES["Patient-1"], FILES["Condition-2"]])
    assert gzip.decompress(next(out.glob("*.ndjson.gz")).read_bytes()) == FILES["Condition-1"]


def test_every_page_of_a_manifest_is_fetched(bulk, out):
    whole = bulk.listing()
    bulk.manifest = {"output": whole["output"][:2], "link": [{"relation": "next", "url": "/second"}]}
    bulk.faults["/second"] = reply(whole)
    assert export(bulk, out).status == 0
    assert contents(out) == sorted(FILES.values())


def test_links_that_lapse_on_the_way_are_asked_for_again(bulk, out):
    bulk.faults["/files/Condition-1"] = [lambda handler: (setattr(bulk, "signature", "new"), handler.answer())]
    assert export(bulk, out, "--parallel", 1).status == 0
    assert contents(out) == sorted(FILES.values())


def test_no_more_files_are_fetched_at_once_than_allowed(bulk, out):
    room, together = threading.Semaphore(2), threading.Barrier(2)

    def in_pairs(handler):
        if not room.acquire(blocking=False):
            return handler.send(b"", 400)
        together.wait(5)
        time.sleep(0.02)
        room.release()
        return handler.answer()

    bulk.files = {f"Condition-{number}": FILES["Condition-1"] for number in range(6)}
    bulk.faults = {f"/files/{name}": in_pairs for name in bulk.files}
    assert export(bulk, out, "--parallel", 2).status == 0
    assert len(bulk.asked("/files")) == 6


def test_a_server_that_is_down_is_not_waited_out_for_every_file(bulk, out):
    bulk.files = {f"Condition-{number}": b"" for number in range(20)}
    bulk.faults = {f"/files/{name}": reply(b"", 503) for name in bulk.files}
    assert export(bulk, out, "--parallel", 1).status == 1
    assert len(bulk.asked("/files")) == 8 * 6 + 12


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--client-id", "periop"], "Give --client-id and --key"),
        (["--client-id", "periop", "--key", __file__], "private key"),
        (["--client-id", "periop", "--key", "no-such-key.pem"], "No such file"),
        (["--token-url", "ftp://127.0.0.1/token"], "--token-url must be an https address"),
        (["--trust", "files.example.org"], "--trust must be an https address"),
        (["--without", "Conditions"], "Did you mean 'Condition'"),
        (["--group", ""], "--group is not an id"),
    ],
)
def test_a_mistake_is_named_before_anything_is_asked_or_written(bulk, out, options, cause):
    assert cause in export(bulk, out, *options).err
    assert not bulk.requests
    assert not out.exists()


def test_a_folder_of_other_files_is_left_alone(bulk, tmp_path):
    (tmp_path / "Condition.ndjson").write_text("mine")
    assert "holds other files" in export(bulk, tmp_path).err
    assert [path.name for path in tmp_path.iterdir()] == ["Condition.ndjson"]
