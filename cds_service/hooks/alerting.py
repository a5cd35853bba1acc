"""Decide whether a card is shown, and record each call. A failing database never costs the clinician a card."""

import logging
import time

from cards.alerts import band_of, could_reach, subject_of
from cds_service.hooks.consulting import Consultation
from cds_service.hooks.services import Service
from cds_service.metrics import Metrics
from cds_service.outcomes import SHOWN, Silence
from cds_service.settings import Settings
from cds_service.storage.database import StorageError
from cds_service.storage.store import CardRecord, Store, digest
from fhir_mapping.times import DAY
from risk_scores.entries import Entry

_log = logging.getLogger(__name__)


class Alerting:
    def __init__(self, settings: Settings, store: Store, metrics: Metrics) -> None:
        self._settings = settings
        self._store = store
        self._metrics = metrics

    def settle(self, service: Service, issuer: str, user: str | None, consultation: Consultation) -> str:
        """Returns the call's outcome: `SHOWN`, or the name of the reason for silence."""
        _, appraisal, card, silence = consultation
        record = None
        if appraisal and card:
            # A user may come as an absolute reference on one hook and a relative one on the next.
            subject = user and digest(issuer, "/".join(user.split("/")[-2:]), *subject_of(appraisal))
            missing = dict.fromkeys(one.name for each in appraisal.assessments for one in each.missing)
            record = CardRecord(card, appraisal.anchor.patient, user, subject, band_of(card), list(missing))
            if not could_reach(appraisal, self._settings.least_risk(service.id)):
                silence, record = Silence.BELOW_LEAST_RISK, None
            elif self._was_overridden(record):
                silence, record = Silence.OVERRIDDEN, None
            elif self._settings.mode(service.id) == "silent":
                silence = Silence.SILENT_MODE
            for source in appraisal.unread:
                self._metrics.unread.labels(source).inc()
        return self.record(service, issuer, silence, record)

    def record(self, service: Service, issuer: str, silence: Silence | None, card: CardRecord | None = None) -> str:
        outcome = silence.name.lower() if silence else SHOWN
        self._metrics.calls.labels(service.id, outcome).inc()
        try:
            self._store.record(issuer, service.id, outcome, card)
        except StorageError as error:
            self._tell_the_operator("record", error)
        return outcome

    def entries_of(self, issuer: str, fhir_server: str | None, patient: str) -> list[Entry] | str:
        owners = self._settings.owners_of_ids(issuer, fhir_server)
        try:
            found = [entry for owner in owners for entry in self._store.entries.of(owner, patient)]
        except StorageError as error:
            self._tell_the_operator("entries", error)
            return "the database failed"
        return "the call did not say which FHIR server the patient is on" if found and len(owners) > 1 else found

    def _was_overridden(self, record: CardRecord) -> bool:
        if not record.subject:
            return False
        try:
            bands = self._store.overridden_bands(record.subject, time.time() - self._settings.override_days * DAY)
        except StorageError as error:
            self._tell_the_operator("overrides", error)
            return False
        return any(not record.band.is_above(band) for band in bands)

    def _tell_the_operator(self, job: str, error: StorageError) -> None:
        self._metrics.storage_failures.labels(job).inc()
        _log.error(
            "the database failed, and the call went on without it", extra={"facts": {"job": job, "cause": str(error)}}
        )
