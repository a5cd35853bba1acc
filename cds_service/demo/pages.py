"""The sample EHR's pages: a list of patients, and a chart with its cards and a panel for the app."""

import hashlib
from datetime import UTC, datetime
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import urlencode

import flask
from markdown_it import MarkdownIt
from markupsafe import Markup
from werkzeug import Response
from werkzeug.exceptions import BadRequest, Forbidden, HTTPException, NotFound

from cds_service.demo.authorising import Authority, Launch
from cds_service.demo.calling import Advice, HookClient
from cds_service.demo.charting import SamplePatient
from cds_service.demo.records import USER_NAME, Recent, Records
from cds_service.demo.summarising import line, sections
from risk_scores.assessment import Json

_MARKDOWN = MarkdownIt("js-default").disable("image")  # it lets no HTML through
_FROM_THE_MENU = "menu"


class _Outcome(NamedTuple):
    """Of a form, for the page that follows it."""

    notice: str
    advice: list[Advice] | None = None


class Pages:
    def __init__(self, service_url: str, records: Records, authority: Authority, hooks: HookClient) -> None:
        self._service_url = service_url
        self._records = records
        self._authority = authority
        self._hooks = hooks
        self._shown = Recent[tuple[SamplePatient, Advice]]()
        self._outcomes = Recent[_Outcome]()

    def register(self, app: flask.Flask) -> None:
        app.get("/")(self.patients)
        app.post("/reset")(self.reset)
        app.get("/patients/<key>")(self.chart)
        for view in (self.cards, self.launch):
            app.get(f"/patients/<key>/{view.__name__}")(view)
        for action in (self.sign, self.accept, self.override):
            app.post(f"/patients/<key>/{action.__name__}")(action)
        app.before_request(_refuse_other_sites)
        app.after_request(self._protected)
        app.register_error_handler(HTTPException, _refused)
        app.add_template_filter(lambda text: Markup(_MARKDOWN.render(text)), "markdown")
        app.jinja_env.globals.update(user=USER_NAME, service=self._service_url, line=line, menu=_FROM_THE_MENU)

    def patients(self) -> str:
        standalone = f"{self._service_url}/smart/launch?{urlencode({'iss': self._authority.fhir_url})}"
        return flask.render_template("patients.html", patients=self._records.patients.values(), standalone=standalone)

    def reset(self) -> Response:
        self._records.reset()
        return flask.redirect(flask.url_for("patients"), HTTPStatus.SEE_OTHER)

    def chart(self, key: str) -> str:
        patient, asked = self._patient(key), flask.request.args
        notice, advice = self._outcomes.take(asked.get("after")) or _Outcome("")
        if advice is None:
            advice = [] if patient.drafts else self._hooks.viewing(patient)
        chart = list(sections(patient))
        return self._draw("chart.html", patient, advice, notice=notice, sections=chart, panel=asked.get("app"))

    def cards(self, key: str) -> str | tuple[str, int]:
        """For the page's script: the cards again, if they now say something else."""
        patient = self._patient(key)
        if patient.drafts or _gist(advice := self._hooks.viewing(patient)) == flask.request.args.get("seen"):
            return "", HTTPStatus.NO_CONTENT
        return self._draw("cards.html", patient, advice)

    def launch(self, key: str) -> Response:
        patient, card = self._patient(key), flask.request.args.get("card")
        link = {"url": f"{self._service_url}/smart/launch"}
        if card != _FROM_THE_MENU:
            link = _one_of(self._advice(patient, card).card.get("links", []), "type", "smart")
        launch = self._authority.launches.keep(Launch(patient, link.get("appContext")))
        return flask.redirect(f"{link['url']}?{urlencode({'iss': self._authority.fhir_url, 'launch': launch})}")

    def sign(self, key: str) -> Response:
        patient = self._patient(key)
        advice = self._hooks.signing(patient) if patient.drafts else None
        for order in patient.drafts:
            order.update(status="active", authoredOn=_now())
        return self._back(patient, "The order is signed.", advice)

    def accept(self, key: str) -> Response:
        patient, form = self._patient(key), flask.request.form
        advice = self._advice(patient, form["card"])
        suggestion = _one_of(advice.card.get("suggestions", []), "uuid", form["suggestion"])
        advice.card["suggestions"].remove(suggestion)  # so a form that is sent twice orders once
        for action in suggestion["actions"]:
            signed = action["resource"] | {"status": "active", "intent": "order", "authoredOn": _now()}
            patient.add(signed["resourceType"], **signed)
        self._hooks.report(advice, "accepted", {"acceptedSuggestions": [{"id": suggestion["uuid"]}]})
        return self._back(patient, f"Done: {suggestion['label']}. It is under Orders.")

    def override(self, key: str) -> Response:
        patient, form = self._patient(key), flask.request.form
        advice = self._advice(patient, form["card"])
        reason = _one_of(advice.card["overrideReasons"], "code", form["reason"])
        comment = {"userComment": text} if (text := form.get("comment", "").strip()) else {}
        self._hooks.report(advice, "overridden", {"overrideReason": {"reason": reason, **comment}})
        return self._back(patient, "Dismissed. The service holds this card back for a week, unless the risk rises.")

    def _patient(self, key: str) -> SamplePatient:
        if (patient := self._records.patients.get(key)) is None:
            raise NotFound("There is no such patient.")
        return patient

    def _advice(self, patient: SamplePatient, card: str | None) -> Advice:
        if (shown := self._shown.get(card)) is None or shown[0] is not patient:
            raise NotFound("That card is out of date. Open the chart again.")
        return shown[1]

    def _draw(self, template: str, patient: SamplePatient, advice: list[Advice], **more: object) -> str:
        for one in advice:
            self._shown.keep((patient, one), one.card["uuid"])
        return flask.render_template(template, patient=patient, advice=advice, gist=_gist(advice), **more)

    def _back(self, patient: SamplePatient, notice: str, advice: list[Advice] | None = None) -> Response:
        after = self._outcomes.keep(_Outcome(notice, advice))
        return flask.redirect(flask.url_for("chart", key=patient.key, after=after), HTTPStatus.SEE_OTHER)

    def _protected(self, response: flask.Response) -> flask.Response:
        response.headers["Content-Security-Policy"] = (
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
            f"frame-src 'self' {self._service_url}; form-action 'self'; base-uri 'none'; frame-ancestors 'self'"
        )
        response.headers.update(
            {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff"}
        )
        return response


def _refuse_other_sites() -> None:
    if flask.request.method == "POST" and flask.request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        raise Forbidden("Another site may not send this form.")


def _refused(error: HTTPException) -> Response | tuple[str, int]:
    if flask.request.url_rule is None and not isinstance(error, NotFound):
        return flask.Response(error.name, error.code, mimetype="text/plain")  # its links could not be built
    return flask.render_template("refusal.html", error=error), error.code or HTTPStatus.BAD_REQUEST


def _one_of(choices: list[Json], name: str, value: str) -> Json:
    if (chosen := next((one for one in choices if one[name] == value), None)) is None:
        raise BadRequest("The card does not offer that, or no longer does. Open the chart again.")
    return chosen


def _gist(advice: list[Advice]) -> str:
    said = [(one.card["summary"], one.card["detail"]) for one in advice]
    return hashlib.sha256(repr(said).encode()).hexdigest()[:16]


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
