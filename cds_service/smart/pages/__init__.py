"""The app's pages. The chart is read once into a `Snapshot`; every later page works from that and the entries."""

import flask

from cards import pictures, telling, wording
from cards.policy import Policy
from cds_service.smart.pages.calculator import Calculator
from cds_service.smart.pages.routes import PageRoutes
from cds_service.smart.sessions import Sessions
from cds_service.storage.store import Store
from fhir_mapping.catalogue import all_kinds
from fhir_mapping.site import Site


def register(blueprint: flask.Blueprint, site: Site, policy: Policy, sessions: Sessions, store: Store) -> None:
    PageRoutes(site, sessions, store).register(blueprint)
    Calculator(site).register(blueprint)
    kinds = sorted(all_kinds().values(), key=lambda one: one.display.casefold())

    @blueprint.record_once
    def equip_the_templates(state: flask.blueprints.BlueprintSetupState) -> None:
        jinja = state.app.jinja_env
        jinja.trim_blocks = jinja.lstrip_blocks = True
        jinja.globals |= {"pictures": pictures, "telling": telling, "policy": policy, "kinds": kinds}
        jinja.globals |= {"disclaimer": wording.DISCLAIMER}
        jinja.filters |= {"sentence": wording.sentence_case, "date": wording.date, "moment": wording.moment}
