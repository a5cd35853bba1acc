"""Answer one hook call."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from cards import Policy, advice_for, build_card
from cds_service.auth.users import is_patient_or_related
from cds_service.fhir_client import FhirClient
from cds_service.hooks import flows
from cds_service.hooks.app_link import smart_link
from cds_service.hooks.drafts import read_drafts
from cds_service.hooks.gathering import Gatherer
from cds_service.hooks.request import HookRequest
from cds_service.hooks.services import SERVICES, Service
from cds_service.outcomes import Silence
from fhir_mapping.deaths import has_died
from fhir_mapping.orders import draft_order, is_on_order
from fhir_mapping.reader import Reader
from fhir_mapping.rules.view import Scene
from fhir_mapping.site import Site
from fhir_mapping.times import DAY, AsOf
from risk_scores.appraisal import Appraisal, Stage
from risk_scores.assessment import Json
from risk_scores.entries import Entry

MOST_KEPT = 3
"""Evidence and rejected candidates for each input on a card. `periop assess` lists them all."""

_HOOKS_WITH_DRAFTS = frozenset({"order-select", "order-sign", "appointment-book"})


class Consultation(NamedTuple):
    stage: Stage
    appraisal: Appraisal | None = None
    card: Json | None = None
    silence: Silence | None = None


class App(NamedTuple):
    """The SMART app, where it is set up for the caller."""

    launch_url: str
    entries_of: Callable[[str], Sequence[Entry] | str]
    """A patient's entries, or why they could not be read."""


class Consultant:
    def __init__(self, site: Site, policy: Policy, most_kept: int | None = MOST_KEPT) -> None:
        self._site = site
        self._policy = policy
        self._most_kept = most_kept
        self._services = {name: service.at(site) for name, service in SERVICES.items()}
        self._searches = {name: service.searches(site) for name, service in SERVICES.items()}

    def consult(
        self, service: Service, request: HookRequest, client: FhirClient | None, now: AsOf, app: App | None = None
    ) -> Consultation:
        """Raises `PatientUnavailableError`."""
        context, site, stage = request.context, self._site, service.stage
        service = self._services[service.id]
        if is_patient_or_related(context.user_id):
            return Consultation(stage, silence=Silence.USER_IS_PATIENT)
        reader = Reader(site.vocabulary, service.value_sets)
        drafts = None
        if service.hook in _HOOKS_WITH_DRAFTS:
            drafts = read_drafts(service.hook, context, reader, site)
            if not (drafts and drafts.surgical):  # most orders are not operations, and nothing is fetched for them
                return Consultation(stage, silence=Silence.NO_OPERATION if drafts else Silence.NO_DRAFTS_SENT)

        with Gatherer(
            context.patient_id, request.prefetch or {}, self._searches[service.id], reader, client, site
        ) as gatherer:
            if stage is Stage.BEFORE_SURGERY:
                flows.narrow_to_what_is_planned(gatherer, now.when.start)
            # With an operation in hand, everything is asked for at once.
            gatherer.start(service.sources if drafts else service.identifying)
            scene = Scene(gatherer.chart, site, now, self._most_kept)
            entries = app.entries_of(scene.chart.patient.reference) if app else ()
            scene.chart.entries = () if isinstance(entries, str) else entries
            found = flows.Flow(gatherer, scene, service).find(drafts)
            outcome = found if isinstance(found, Silence) else found[0].score().appraisal
        if has_died(scene.chart, site, now):
            return Consultation(stage, silence=Silence.PATIENT_DIED)
        if isinstance(outcome, Silence):
            return Consultation(stage, silence=outcome)
        if isinstance(entries, str):
            outcome = replace(outcome, unread={**outcome.unread, "entries made in the app": entries})
        consultation = self.conclude(outcome, scene, context.encounter_id)
        if app and consultation.card:
            consultation.card["links"] = [smart_link(app.launch_url, service.id, outcome, drafts)]
        return consultation

    def conclude(self, appraisal: Appraisal, scene: Scene, encounter_id: str | None = None) -> Consultation:
        if not appraisal.applicable:
            return Consultation(appraisal.stage, appraisal, silence=Silence.NO_SCORE_APPLIES)
        chart, now = scene.chart, scene.now.when.start
        orders = {
            advice: draft_order(advice.order, chart.patient.reference, encounter_id)
            for advice in advice_for(appraisal, self._policy)
            if not is_on_order(advice.order, chart.orders.values(), self._site, now - advice.placed_within_days * DAY)
        }
        return Consultation(appraisal.stage, appraisal, build_card(appraisal, self._policy, orders))
