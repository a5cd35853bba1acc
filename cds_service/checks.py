"""Try the settings, the keys, the app and the database, as the service would use them."""

import ssl
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple

from cds_service.auth.callers import require_ehrs
from cds_service.auth.keys import KeysUnavailableError, keys_of
from cds_service.code_files import read_code_files
from cds_service.fetching import pooled_session
from cds_service.settings import Ehr, Settings
from cds_service.smart.registering import check_app
from cds_service.smart.registrations import Registrations
from cds_service.storage.database import Database
from risk_scores.errors import InputError


class Check(NamedTuple):
    subject: str
    passed: bool
    message: str


def run_checks(settings: Settings) -> Iterator[Check]:
    checks: list[tuple[str, Callable[[], str]]] = [
        ("Callers", partial(_callers, settings)),
        ("Code files", partial(_code_files, settings)),
        ("Local scores", partial(_local_scores, settings)),
        *((f"Keys of {ehr.issuer}", partial(check_keys, ehr, settings)) for ehr in settings.ehr if ehr.calls_hooks),
        *((f"App for {ehr.issuer}", partial(check_app, settings, ehr)) for ehr in settings.ehr if ehr.smart_client_id),
        ("Database", partial(_database, settings)),
    ]
    for subject, check in checks:
        try:
            yield Check(subject, True, check())
        except InputError as error:
            yield Check(subject, False, str(error))


def check_before_serving(settings: Settings, *, no_auth: bool) -> None:
    """A fault is told here, once, and not by each worker. A key URL that is down now may be up later."""
    settings.site()
    _certificates(settings)
    Registrations(settings, no_auth=no_auth)
    if not no_auth:
        require_ehrs(settings)
        for ehr in (one for one in settings.ehr if one.jwks_file):
            check_keys(ehr, settings)


def _callers(settings: Settings) -> str:
    require_ehrs(settings)
    _certificates(settings)
    alone = [ehr.issuer for ehr in settings.ehr if ehr.calls_hooks and not ehr.fhir_servers]
    remark = f"; with no fhir_servers, {', '.join(alone)} must send prefetch and no fhirServer" if alone else ""
    return f"{len(settings.ehr)} listed, calling {settings.public_url}{remark}"


def _certificates(settings: Settings) -> None:
    try:
        if settings.ca_bundle:
            ssl.create_default_context(cafile=settings.ca_bundle)
    except OSError:
        raise InputError(f"ca_bundle: {settings.ca_bundle} is not a readable file of PEM certificates.") from None


def _code_files(settings: Settings) -> str:
    return f"{len(read_code_files(settings.code_files).codes)} codes in {len(settings.code_files)} files"


def _local_scores(settings: Settings) -> str:
    scores = settings.scores()
    served = [
        *(f"{name} is on" for name in scores.turned_on),
        *(f"{one.id}, version {one.version}, for the patients of {like}" for one, like in scores.derivations),
        *(
            f"{one.score} updated by {one.method} on the column {one.outcome} for "
            f"{', '.join(one.subgroups) or 'all patients'}, version {one.version}"
            for one in scores.updates
        ),
    ]
    return "; ".join(served) or "none"


def check_keys(ehr: Ehr, settings: Settings) -> str:
    where = f"jwks_file {ehr.jwks_file}" if ehr.jwks_file else f"jwks_url {ehr.jwks_url}"
    try:
        with pooled_session(settings.ca_bundle) as session:
            keys = keys_of(ehr, session).current().keys
    except KeysUnavailableError as error:
        raise InputError(f"{where}: {error}. Ask the EHR's team for its public key set.") from None
    if not (usable := [key for key in keys if key.key_type in {"EC", "RSA"}]):
        raise InputError(f"{where} holds no EC or RSA key, and a shared secret is never accepted.")
    return ", ".join(f"{key.key_type} key {key.kid or 'with no kid'}" for key in usable)


def _database(settings: Settings) -> str:
    with closing(Database(settings.database_url, for_calls=False)) as database:
        database.upgrade()
        return f"{database.name} is up to date"
