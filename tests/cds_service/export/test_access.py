"""`periop export` as a client of SMART Backend Services, also of a server that we did not write."""

import json
import stat
import time

import pytest
from joserfc.jwk import ECKey

from tests.support.commands import periop
from tests.support.exports import FILES, KICK_OFF, contents, export, incomplete
from tests.support.fhir_server import reply
from tests.support.resources import CANCER, HEART_FAILURE, asa, condition, patient
from tests.support.sekmet import load, running_sekmet


@pytest.mark.parametrize(("algorithm", "offers", "rights"), [("RS384", [], "read"), ("ES384", ["permission-v2"], "rs")])
def test_the_assertion_is_what_backend_services_asks_for(bulk, out, tmp_path, algorithm, offers, rights):
    key = tmp_path / "key.pem"
    bulk.key_set, bulk.capabilities = periop("export-key", key, "--algorithm", algorithm).json, offers
    assert periop("export-key", key).json == bulk.key_set
    assert "d" not in bulk.key_set["keys"][0]
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    assert export(bulk, out, "--client-id", "periop", "--key", key).status == 0
    [(assertion, form)] = bulk.assertions
    assert assertion.header == {"alg": algorithm, "typ": "JWT", "kid": bulk.key_set["keys"][0]["kid"]}
    assert [assertion.claims[name] for name in ("iss", "sub", "aud")] == ["periop", "periop", f"{bulk.origin}/token"]
    assert 0 < assertion.claims["exp"] - time.time() <= 300
    assert form["grant_type"] == "client_credentials"
    assert f"system/Condition.{rights}" in form["scope"].split()


def test_a_token_is_renewed_when_it_lapses_and_when_it_is_refused(bulk, out, client, tmp_path):
    bulk.faults["/files/Condition-1"] = [lambda handler: (bulk.tokens.clear(), handler.answer())]
    assert export(bulk, out, *client, "--parallel", 1).status == 0
    assert len({assertion.claims["jti"] for assertion, _ in bulk.assertions}) == 2
    bulk.requests.clear()
    bulk.grant = {"expires_in": 0}
    assert export(bulk, tmp_path / "second", *client).status == 0
    assert len({one.headers["Authorization"] for one in bulk.asked("/files")}) == len(FILES)


def test_no_token_goes_with_files_that_need_none(bulk, out, client):
    bulk.manifest = {"requiresAccessToken": False}
    assert export(bulk, out, *client).status == 0
    assert {one.headers["Authorization"] for one in bulk.asked("/files")} == {None}


def test_no_token_follows_a_redirect(bulk, store, out, client):
    signed = f"{store.origin}/files/Condition-1?sig={store.signature}"
    bulk.faults["/files/Condition-1"] = reply(b"", 307, {"Location": signed})
    assert export(bulk, out, *client).status == 0
    assert [one.headers["Authorization"] for one in store.requests] == [None]


def test_no_token_goes_to_another_origin_whatever_the_manifest_says(bulk, store, out, client):
    bulk.store, store.key_set = store, bulk.key_set
    run = export(bulk, out, *client)
    assert {one.headers["Authorization"] for one in store.requests} == {None}
    assert f"--trust {store.origin}" in run.out
    assert bulk.tokens[0] not in run.out + run.err + (out / "periop-export.json").read_text()


def test_a_host_that_the_user_trusts_gets_the_token_for_the_job_and_its_files(bulk, store, out, client):
    store.key_set, store.tokens = bulk.key_set, bulk.tokens
    bulk.faults[KICK_OFF] = reply(b"", 202, {"Content-Location": f"{store.origin}/status"})
    assert f"--trust {store.origin}" in export(bulk, out, *client).err
    assert export(bulk, out, *client, "--trust", store.origin).status == 0
    assert (contents(out), len(bulk.asked(KICK_OFF))) == (sorted(FILES.values()), 1)


def test_a_type_that_the_token_does_not_cover_in_full_is_never_empty(bulk, out, client):
    bulk.grant = {"scope": "system/Patient.rs system/Condition.read system/Observation.rs?category=laboratory"}
    assert export(bulk, out, *client).status == 1
    assert bulk.asked(KICK_OFF)[0].query["_type"] == "Patient,Condition,Observation"
    assert incomplete(out)["Procedure"] == "the server did not grant access to it"
    assert incomplete(out)["Observation"] == "the server granted access to only some"
    assert "Condition" not in incomplete(out)


def test_a_key_that_the_server_does_not_know_is_named_as_the_cause(bulk, out, client, tmp_path):
    (tmp_path / "other.json").write_text(json.dumps(ECKey.generate_key("P-384").as_dict(private=True)))
    run = export(bulk, out, "--client-id", "periop", "--key", tmp_path / "other.json")
    assert "does not know this client id and key" in run.err
    assert "Check --client-id and --key" in export(bulk, out).err


@pytest.mark.service
def test_a_group_is_exported_from_sekmet_with_backend_services(out, tmp_path):
    key = tmp_path / "key.pem"
    clients = [{"client_id": "periop", "jwks": periop("export-key", key).json}]
    member = [patient(), condition(CANCER), condition(HEART_FAILURE), asa("III")]
    group = {"resourceType": "Group", "id": "g", "type": "person", "actual": True}
    group["member"] = [{"entity": {"reference": "Patient/p1"}}]
    access = {"types": ["smart", "bearer"], "tokens": ["loader"], "smart_clients": clients}
    with running_sekmet(tmp_path, server_auth=access) as url:
        load(url, [*member, patient(id="p2"), group], "loader")
        options = "--group", "g", "--client-id", "periop", "--key", key, "--scope", "system/*.rs"
        summary = periop("export", url, "--out", out, *options, "--json").json
    assert summary["complete"]
    exported = [json.loads(line)["id"] for content in contents(out) for line in content.splitlines()]
    assert sorted(exported) == sorted(one["id"] for one in member)
