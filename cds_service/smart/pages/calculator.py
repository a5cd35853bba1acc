"""The app's form with no patient and no EHR. It keeps nothing, and it needs no launch."""

from dataclasses import replace
from http import HTTPStatus

import flask
from flask.typing import ResponseReturnValue

from cds_service.smart.pages.questions import SET_BY_THE_SITE
from cds_service.smart.pages.snapshot import Snapshot, inputs_of
from cds_service.smart.pages.supposition import Supposition
from fhir_mapping.site import Site
from risk_scores.appraisal import Anchor
from risk_scores.declaration import Score
from risk_scores.entries import Occasion, Subject
from risk_scores.findings import UNKNOWN
from risk_scores.published import BY_STAGE, SCORES
from risk_scores.published.common import AGE
from risk_scores.typed import typed_findings


class Calculator:
    def __init__(self, site: Site) -> None:
        self._site = site
        # Anyone who can reach the service can open it, so it tells nothing of the hospital's own outcomes.
        self._published = replace(site.scores, turned_on=tuple(SCORES), derivations=(), updates=())

    def register(self, blueprint: flask.Blueprint) -> None:
        blueprint.add_url_rule("/calculator", "calculators", self._index)
        blueprint.add_url_rule("/calculator/<score_id>", "calculator", self._form, methods=["GET", "POST"])

    def _index(self) -> str:
        return flask.render_template("calculators.html", stages=BY_STAGE)

    def _form(self, score_id: str) -> ResponseReturnValue:
        if score_id not in SCORES:
            flask.abort(HTTPStatus.NOT_FOUND, "There is no score of that name.")
        score, form = self._published.named(score_id), flask.request.form
        blank = self._blank(score)
        supposed = Supposition(blank, blank.charted, self._published, self._site, form, [AGE] if form else [])
        page = flask.render_template(
            "calculator.html", score=score, supposed=supposed, questions=supposed.questions_on(score.inputs)
        )
        return page, HTTPStatus.UNPROCESSABLE_CONTENT if supposed.faults else HTTPStatus.OK

    def _blank(self, score: Score) -> Snapshot:
        of_the_site = {SET_BY_THE_SITE.name: self._site.nmlpr_scale} if SET_BY_THE_SITE in score.inputs else {}
        return Snapshot(
            stage=self._published.stage_of(score.id),
            anchor=Anchor("", (), score.title, None, recognised=False),
            occasion=Occasion(Subject(frozenset(), None), leeway=0),
            scores=(score.id,),
            charted={one.name: UNKNOWN for one in inputs_of([score])} | dict(typed_findings(score, of_the_site)),
        )
