"""What an integration engineer needs to register the app with an EHR, and a check that the EHR can launch it."""

from cds_service.fetching import pooled_session
from cds_service.settings import Ehr, Settings
from cds_service.smart.oauth import OAuth
from cds_service.smart.refusals import RefusedError
from cds_service.smart.registrations import Registrations, frame_origins, public_root
from cds_service.smart.scopes import wanted_scopes
from cds_service.smart.sealing import service_seal
from risk_scores.errors import InputError


def sheet(settings: Settings, ehr: Ehr) -> list[tuple[str, str]]:
    root = f"{public_root(settings) or 'https://YOUR-PUBLIC-URL'}/smart"
    client = "public, with PKCE"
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
    registrations = Registrations(settings, no_auth=False)
    service_seal(settings)
    with pooled_session(settings.ca_bundle) as http:
        oauth = OAuth(http, loopback_only=False)
        return "; ".join(_check_server(registrations, oauth, ehr, server) for server in ehr.fhir_servers)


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
    return f"{server} takes SMART {2 if 'permission-v2' in (configuration.capabilities or ()) else 1} scopes"
