"""Save an appraisal to the chart, once.

A record is never altered. A save that says the same as the last one for that operation or stay writes nothing, and
any other adds a record, so the newest on the chart is always what was saved last.
"""

from datetime import UTC, datetime
from enum import Enum, StrEnum
from http import HTTPStatus
from typing import NamedTuple

from cards.alerts import subject_of
from cards.policy import shown
from cds_service.fetching import FetchError
from cds_service.smart import content
from cds_service.smart.sessions import Session, Sessions
from cds_service.smart.writing import ChartWriter
from cds_service.storage.saves import Save
from cds_service.storage.store import Store, digest
from fhir_mapping.records import Cited, Heading, document_reference, risk_assessment
from risk_scores.appraisal import Appraisal

_NOT_SUPPORTED = frozenset({HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.NOT_IMPLEMENTED})
_LOOKING_SECONDS = 5
_WRITING_SECONDS = 15
_LONGEST_SECONDS = 120
"""Of a whole save, with a refresh before each step."""


class Kind(StrEnum):
    RISK_ASSESSMENT = "RiskAssessment"
    NOTE = "DocumentReference"


class Outcome(Enum):
    SAVED = "Saved to the chart."
    ALREADY_SAVED = "This result is already on the chart, so nothing was added."
    NO_SUCH_RESOURCE = "This EHR does not take a risk assessment. You can save the note instead."
    REFUSED = "Not saved, because {}. Your entries are kept, and you can copy the note into the record."
    UNCONFIRMED = "It is not known whether this was saved, because {}. Look at the chart, or save again."


class Saved(NamedTuple):
    outcome: Outcome
    reference: str | None = None
    cause: str | None = None
    """In our own words."""

    @property
    def message(self) -> str:
        return str(self.outcome.value).format(self.cause)


def offered(session: Session) -> Kind | None:
    """What to offer first, by the scopes that were granted."""
    return next((kind for kind in Kind if session.may_write(kind)), None)


class Saver:
    def __init__(self, sessions: Sessions, store: Store) -> None:
        self._sessions = sessions
        self._store = store

    def save(self, session: Session, appraisal: Appraisal, note: str, kind: Kind = Kind.RISK_ASSESSMENT) -> Saved:
        """Raises `RefusedError` where access has lapsed."""
        if appraisal.anchor.patient != f"Patient/{session.patient}":
            raise ValueError("The appraisal is of another patient than the session's.")
        if not shown(appraisal):
            return Saved(Outcome.REFUSED, cause="no score applies")
        if not session.may_write(kind):
            return _not_taken(session, kind, "the EHR does not let this app write to the chart")
        subject = digest(session.issuer, session.fhir_base, kind, *subject_of(appraisal))
        with self._store.leases.holding(subject, _LONGEST_SECONDS):
            return self._save_once(session, appraisal, note, kind, subject)

    def _save_once(self, session: Session, appraisal: Appraisal, note: str, kind: Kind, subject: str) -> Saved:
        saves, chart = self._store.saves, self._chart(session, _LOOKING_SECONDS)
        # Not of the note, whose date and author change nothing that was found.
        says = digest(appraisal.anchor.time, repr([*content.predictions(appraisal), *content.basis(appraisal)]))
        latest = saves.latest(subject)
        save = Save(says, digest(subject, says, latest.identifier if latest else None))
        if latest and latest.content == says:
            if not latest.is_confirmed:
                save = latest
            elif not (latest.reference and chart.was_withdrawn(latest.reference)):
                return Saved(Outcome.ALREADY_SAVED, latest.reference)
        if found := chart.look_for(kind, save.identifier):
            result = Saved(Outcome.ALREADY_SAVED, found)
        else:
            heading = _heading(session, appraisal, save.identifier)
            record = _record(kind, heading, appraisal, note, self._chart(session, _LOOKING_SECONDS))
            chart = self._chart(session, _WRITING_SECONDS)
            saves.set_latest(subject, save)  # first, so that a retry after any failure uses the same identifier
            result = _written(session, kind, chart, record)
        if result.outcome in {Outcome.SAVED, Outcome.ALREADY_SAVED}:
            saves.set_latest(subject, save._replace(is_confirmed=True, reference=result.reference))
        elif result.outcome is not Outcome.UNCONFIRMED:
            saves.set_latest(subject, latest)
        return result

    def _chart(self, session: Session, seconds: float) -> ChartWriter:
        return ChartWriter(self._sessions.client(session, seconds), session.patient)


def _heading(session: Session, appraisal: Appraisal, identifier: str) -> Heading:
    is_practitioner = (session.user or "").startswith("Practitioner")
    return Heading(
        identifier=identifier,
        title=f"Perioperative risk: {appraisal.anchor.label}",
        patient=appraisal.anchor.patient,
        encounter=session.encounter and f"Encounter/{session.encounter}",
        author=Cited(session.user if is_practitioner else None, session.user_name),
        at=datetime.now(UTC).replace(microsecond=0),
        is_final=not (appraisal.provisional or appraisal.unread),
    )


def _record(kind: Kind, heading: Heading, appraisal: Appraisal, note: str, chart: ChartWriter) -> bytes:
    if kind is Kind.NOTE:
        return document_reference(heading, note)
    basis = [
        one._replace(reference=None) if one.reference and chart.may_be_a_draft(one.reference) else one
        for one in content.basis(appraisal)
    ]
    scores = [each.score for each in shown(appraisal)]
    return risk_assessment(heading, scores, list(content.predictions(appraisal)), basis, note)


def _written(session: Session, kind: Kind, chart: ChartWriter, record: bytes) -> Saved:
    try:
        status, reference, issues = chart.create(kind, record)
    except FetchError as error:
        return Saved(Outcome.UNCONFIRMED, cause=str(error))
    cause = f"the EHR answered {status}" + (f" ({', '.join(issues)})" if issues else "")
    if status == HTTPStatus.CREATED or (status == HTTPStatus.OK and reference):
        return Saved(Outcome.SAVED, reference)
    if status in _NOT_SUPPORTED or "not-supported" in issues:
        return _not_taken(session, kind, cause)
    is_refusal = HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.INTERNAL_SERVER_ERROR
    return Saved(Outcome.REFUSED if is_refusal else Outcome.UNCONFIRMED, cause=cause)


def _not_taken(session: Session, kind: Kind, cause: str) -> Saved:
    has_another_way = kind is Kind.RISK_ASSESSMENT and session.may_write(Kind.NOTE)
    return Saved(Outcome.NO_SUCH_RESOURCE if has_another_way else Outcome.REFUSED, cause=cause)
