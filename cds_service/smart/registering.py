"""What an integration engineer needs to register the app with an EHR, and a check that the EHR can launch it."""

from cds_service.fetching import pooled_session
from cds_service.settings import Ehr, Settings
from cds_service.smart.oauth import OAuth
from cds_service.smart.refusals import RefusedError
from cds_service.smart.registrations import Registrations, frame_origins, public_root
from cds_service.smart.scopes import wanted_scopes
from risk_scores.errors import InputError


def app_sheet(settings: Settings, ehr: Ehr) -> list[tuple[str, str]]:
    root, client = _root(settings), "public, with PKCE"
    if ehr.smart_client_secret:
        client = "confidential, with its secret by HTTP Basic"
    elif ehr.smart_key_file:
        client = f"confidential, with an assertion signed by a key of {root}/jwks.json"
    scopes = {"Scopes": wanted_scopes(settings, ehr.smart_scopes, ())}
    if not ehr.smart_scopes:
        scopes = {f"Scopes, SMART {one}": wanted_scopes(settings, None, [f"permission-v{one}"]) for one in (2, 1)}
    return [
        ("Client", f"{ehr.smart_client_id}: {client}"),
        ("Launch URL", f"{root}/launch"),
        ("Redirect URI", f"{root}/callback"),
        *((label, " ".join(["launch", "launch/patient", *named])) for label, named in scopes.items()),
        *(("Standalone link", f"{root}/launch?iss={server}") for server in ehr.fhir_servers),
        ("May be framed by", " ".join(frame_origins(ehr))),
    ]


def check_app(settings: Settings, ehr: Ehr) -> str:
    """Raises `InputError`. Whether the EHR knows the client, only a launch can show."""
    if not ehr.launches_app:
        return "none, since there are no fhir_servers to launch it"
    registrations = Registrations(settings, no_auth=False)
    with pooled_session(settings.ca_bundle) as http:
        oauth = OAuth(http, loopback_only=False)
        found = [_check_server(registrations, oauth, ehr, server) for server in ehr.fhir_servers]
    return "; ".join([f"the redirect URI is {_root(settings)}/callback", *found])


def _root(settings: Settings) -> str:
    return f"{public_root(settings) or 'https://YOUR-PUBLIC-URL'}/smart"


def _check_server(registrations: Registrations, oauth: OAuth, ehr: Ehr, server: str) -> str:
    registration = registrations.of(server)
    if registration.issuer != ehr.issuer:
        raise InputError(f"{server} launches the app as {registration.issuer}. Only one may have a smart_client_id.")
    try:
        configuration = oauth.configuration(registration.base)
        for address in (configuration.authorization_endpoint, configuration.token_endpoint):
            oauth.endpoint(registration.base, address)
    except RefusedError as error:
        raise InputError(f"{server} cannot launch the app: {error.cause}.") from None
    kind = "asymmetric" if ehr.smart_key_file else "symmetric" if ehr.smart_client_secret else None
    ours, offered = f"client-confidential-{kind}" if kind else "client-public", configuration.capabilities or ()
    clients = [one for one in offered if one.startswith("client-")]
    # Only a remark, since servers take more than they list.
    remark = f", and does not list {ours} among its capabilities" if clients and ours not in clients else ""
    return f"{server} takes SMART {2 if 'permission-v2' in offered else 1} scopes{remark}"
