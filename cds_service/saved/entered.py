"""What clinicians entered in the app, for scoring saved charts as the card was scored."""

from collections.abc import Mapping, Sequence
from contextlib import closing

from cds_service.settings import Settings
from risk_scores.entries import Entry
from risk_scores.errors import InputError, unknown_name

type Entered = Mapping[str, Sequence[Entry]]
"""By the patient's reference."""


def entries_in(settings: Settings, issuer: str | None = None) -> Entered:
    """From the settings' database, which is never created here. A patient's id means something in one EHR only."""
    by_issuer = _by_issuer(settings)
    issuers = sorted(set(by_issuer).union(*(settings.owners_of_ids(ehr.issuer, None) for ehr in settings.ehr)))
    if issuer is None:
        if by_issuer and len(issuers) > 1:
            raise InputError(
                "Clinicians' entries belong to one EHR's patients. Say with --ehr which these charts are from: "
                f"{', '.join(issuers)}."
            )
        return next(iter(by_issuer.values()), {})
    if issuer not in issuers:
        raise unknown_name("EHR", issuer, issuers) if issuers else InputError("--ehr needs settings that name one.")
    return by_issuer.get(issuer, {})


def _by_issuer(settings: Settings) -> Mapping[str, Entered]:
    if settings.database_url is None:
        return {}
    from cds_service.storage.database import Database  # slow to import
    from cds_service.storage.entries import EntryBook

    with closing(Database(settings.database_url, for_calls=False)) as database:
        return {} if database.file and not database.file.exists() else EntryBook(database).by_issuer_and_patient()
