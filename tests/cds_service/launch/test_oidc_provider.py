"""Against an authorisation server that we did not write: npm's oidc-provider."""

import json
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from cds_service.smart.scopes import wanted_scopes
from cds_service.smart.tokens import Tokens
from tests.support.browser import NODE, npm_package
from tests.support.signing import key
from tests.support.smart import CLIENT_ID, USER, Browser

pytestmark = pytest.mark.service

SECRET = "made up: a secret with a space, a + and a %"


@contextmanager
def oidc_provider(client, scopes):
    npm_package("oidc-provider")
    if not (node := shutil.which("node")):
        pytest.skip("node is not on the PATH")
    command = [node, NODE / "authorisation_server.js", json.dumps({"client": client, "scopes": scopes})]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line.strip() for line in process.stdout if line.startswith("http"))
        finally:
            process.kill()


class _TakenBy:
    """The FHIR server asks the authorisation server about each token."""

    def __init__(self, issuer):
        self._userinfo = f"{issuer}/me"

    def __contains__(self, token):
        with Browser() as asking:
            return asking.get(self._userinfo, headers={"Authorization": f"Bearer {token}"}).ok


@pytest.mark.parametrize("method", ["none", "client_secret_basic", "private_key_jwt"])
def test_a_launch_and_two_refreshes_pass(start, ehr, browser, tmp_path, method, monkeypatch):
    (tmp_path / "app.json").write_text(json.dumps(key("app", "RS384").as_dict(private=True)))
    own = {"client_secret_basic": {"smart_client_secret": SECRET}, "private_key_jwt": {"smart_key_file": "../app.json"}}
    service = start(north=own.get(method))
    client = {"client_id": CLIENT_ID, "token_endpoint_auth_method": method}
    client |= {"redirect_uris": [f"{service.url}/smart/callback"], "client_secret": SECRET}
    client |= {"jwks": browser.get(f"{service.url}/smart/jwks.json").json()}
    with oidc_provider(client, ["launch", *wanted_scopes(service.settings, None, ["permission-v2"])]) as issuer:
        ehr.configuration = browser.get(f"{issuer}/.well-known/openid-configuration").json()
        ehr.access_tokens = _TakenBy(issuer)
        address = ehr.launch_url(service.url, "p2")
        while "/smart/app/" not in address:
            response = browser.step(address)
            assert response.is_redirect, response.text
            address = response.next.url
        session = browser.get(f"{address}/probe", params={"read": "Patient/p2"}).json()
        assert (session["patient"], session["user"]) == ("p2", USER)
        assert service.opened.may_write("RiskAssessment")

        monkeypatch.setattr(Tokens, "is_due", True)  # the other server's clock cannot be moved
        for _ in range(2):  # it takes each refresh token once
            assert browser.get(f"{address}/probe", params={"read": "Patient/p2"}).json()["patient"] == "p2"
    assert len({one.authorization for one in ehr.requests if one.kind == "Patient"}) == 3
