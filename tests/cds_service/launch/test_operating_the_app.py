"""The app as its operator meets it: `periop setup`, `check` and `serve`."""

from contextlib import closing
from urllib.parse import urlsplit

import pytest

from tests.support.commands import periop
from tests.support.deployments import Served, write_settings
from tests.support.fhir_server import refuse
from tests.support.signing import NORTH, PUBLIC_URL, SOUTH
from tests.support.smart import CLIENT_ID


@pytest.fixture
def config(tmp_path, ehr):
    def written(south=None, **north):
        north = {"fhir_servers": [ehr.url], "smart_client_id": CLIENT_ID} | north
        return write_settings(tmp_path, north=north, south=south)

    return written


@pytest.mark.parametrize("version", [1, 2])
def test_setup_prints_the_redirect_uri_and_every_scope_that_a_launch_sends(service, ehr, launch, version):
    ehr.configuration = {"capabilities": [f"permission-v{version}"]}
    launch(service)
    launch(service, None)
    printed = periop("setup", "--config", service.config).out
    sheet = dict(line.strip().split(": ", 1) for line in printed.splitlines() if ": " in line)
    assert {one["redirect_uri"] for one in ehr.authorizations} == {sheet["Redirect URI"]}
    asked = {scope for one in ehr.authorizations for scope in one["scope"].split()}
    assert asked == set(sheet[f"Scopes, SMART {version}"].split())
    assert f"No app for {SOUTH}" in printed


def test_setup_prints_no_secret_and_no_hooks_for_an_ehr_that_has_only_the_app(tmp_path, ehr):
    alone = {"issuer": NORTH, "fhir_servers": [ehr.url], "smart_client_id": "a", "smart_client_secret": "hunter2"}
    printed = periop("setup", "--config", write_settings(tmp_path, ehr=[alone])).out
    assert [words in printed for words in ("HTTP Basic", "hunter2", "cds-services")] == [True, False, False]


def test_check_reads_the_ehrs_smart_configuration(config, ehr):
    ehr.configuration = {"capabilities": ["permission-v2", "client-confidential-symmetric"]}
    run = periop("check", "--config", config())
    assert run.status == 0
    assert f"{PUBLIC_URL}/smart/callback; {ehr.url} takes SMART 2 scopes, and does not list client-public" in run.out


def test_check_says_why_the_app_cannot_be_launched(config, ehr):
    def fault(path):
        run = periop("check", "--config", path)
        assert run.status == 1
        return next(line for line in run.out.splitlines() if line.startswith("FIX"))

    assert "absent.pem" in fault(config(smart_key_file="absent.pem"))
    assert "Only one may" in fault(config(south={"fhir_servers": [ehr.url], "smart_client_id": CLIENT_ID}))
    ehr.configuration = {"token_endpoint": "about:blank"}
    assert "may not call" in fault(config())
    ehr.faults[".well-known"] = refuse(404)
    assert "answered 404" in fault(config())


def test_serve_does_not_start_with_a_key_that_it_cannot_read(config):
    run = periop("serve", "--config", config(smart_key_file="absent.pem"))
    assert (run.status, "absent.pem" in run.err) == (1, True)


def test_workers_without_a_database_on_disk_share_launches(tmp_path, ehr, browser):
    (empty := tmp_path / "empty.toml").touch()
    browser.headers["Connection"] = "close"  # so that the steps spread over the workers
    with closing(Served(empty, "--no-auth")) as served:
        for _ in range(8):
            back = browser.step(browser.step(ehr.launch_url(f"http://127.0.0.1:{served.port}")).next.url).next.url
            assert urlsplit(browser.step(back).headers["Location"]).path.startswith("/smart/app/")
            assert "This launch is over" in browser.step(back).text
    assert {path.name for path in tmp_path.iterdir()} == {"empty.toml", "output.log"}
