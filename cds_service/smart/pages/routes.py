"""The pages of one session."""

from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from typing import NamedTuple

import flask
from flask.typing import ResponseReturnValue

from cards.note import note
from cards.sheet import sheets_of
from cds_service.clock import now_in
from cds_service.hooks.app_link import read_target
from cds_service.smart.pages.answers import Form, fields_of, picked_kinds
from cds_service.smart.pages.case import Case
from cds_service.smart.pages.reading import ChartReading
from cds_service.smart.pages.state import PageState
from cds_service.smart.pages.supposition import Supposition
from cds_service.smart.saving import Kind, Outcome, Saver, offered
from cds_service.smart.sessions import Session, Sessions
from cds_service.storage.store import Store
from fhir_mapping.site import Site


class Visit(NamedTuple):
    session: Session
    state: PageState

    def page(self, template: str, status: int = HTTPStatus.OK, **context: object) -> ResponseReturnValue:
        return flask.render_template(template, session=self.session, state=self.state, **context), status

    def go_to(self, page: str) -> ResponseReturnValue:
        return flask.redirect(flask.url_for(f".{page}", session_id=self.session.id), HTTPStatus.SEE_OTHER)


type CasePage = Callable[[Visit, Case], ResponseReturnValue]


class PageRoutes:
    def __init__(self, site: Site, sessions: Sessions, store: Store) -> None:
        self._site = site
        self._sessions = sessions
        self._store = store
        self._reading = ChartReading(site, sessions)
        self._saver = Saver(sessions, store)

    def register(self, blueprint: flask.Blueprint) -> None:
        on_a_case = partial(partial, self._on_a_case)
        for method, path, name, view in (
            ("GET", "", "risk", on_a_case(self._risk)),
            ("POST", "", "answer", on_a_case(self._answer)),
            ("GET", "/what-if", "what_if", on_a_case(self._what_if)),
            ("POST", "/what-if", "suppose", on_a_case(self._what_if)),
            ("GET", "/patient", "sheet", on_a_case(self._sheet)),
            ("GET", "/note", "note", on_a_case(self._note)),
            ("POST", "/note", "save", on_a_case(self._save)),
            ("GET", "/choose", "choices", self._choices),
            ("POST", "/choose", "choose", self._choose),
            ("POST", "/read", "read_again", self._read_again),
            ("POST", "/end", "end", self._end),
        ):
            blueprint.add_url_rule(f"/app/<session_id>{path}", name, view, methods=[method])

    def _on_a_case(self, page: CasePage, session_id: str) -> ResponseReturnValue:
        visit = self._visit(session_id)
        if visit.state.snapshot is None:
            return visit.page("choose.html")
        case = self._case(visit)
        if flask.request.method == "POST" and flask.request.form.get("key") != case.snapshot.key:
            return visit.page("moved.html", HTTPStatus.CONFLICT, case=case)
        return page(visit, case)

    def _risk(self, visit: Visit, case: Case) -> ResponseReturnValue:
        return visit.page("risk.html", case=case)

    def _answer(self, visit: Visit, case: Case) -> ResponseReturnValue:
        session, state = visit
        form, now = flask.request.form, now_in(self._site.calendar.zone).when
        answers = case.answers_in(form)
        made = list(case.entries_for(answers, form.get("withdraw"), session, now))
        refused = fields_of(form, answers.faults)
        if session.user:
            self._store.entries.add(session.owner, case.snapshot.anchor.patient, made)
        else:
            state.unsigned += tuple(made)
        if not session.user or refused != state.refused:
            state.refused = refused
            self._keep(session, state)
        if not answers.faults:
            return visit.go_to("risk")
        # A blank field is a fault only on the page that answers its own button.
        case = self._case(visit, refused | {"enter": form.get("enter", "")})
        return visit.page("risk.html", HTTPStatus.UNPROCESSABLE_CONTENT, case=case)

    def _what_if(self, visit: Visit, case: Case) -> ResponseReturnValue:
        supposed = Supposition(case.snapshot, case.findings, case.in_use, self._site, flask.request.form)
        status = HTTPStatus.UNPROCESSABLE_CONTENT if supposed.faults else HTTPStatus.OK
        return visit.page("what_if.html", status, case=case, supposed=supposed)

    def _sheet(self, visit: Visit, case: Case) -> ResponseReturnValue:
        sheets = sheets_of(case.appraisal)
        sheet = sheets.get(flask.request.args.get("score", "")) or next(iter(sheets.values()), None)
        return visit.page("sheet.html", case=case, sheets=sheets, sheet=sheet)

    def _note(self, visit: Visit, case: Case) -> ResponseReturnValue:
        return visit.page("note.html", case=case, note=_note_on(visit, case), kind=offered(visit.session))

    def _save(self, visit: Visit, case: Case) -> ResponseReturnValue:
        form, text = flask.request.form, _note_on(visit, case)
        kind = Kind.NOTE if form.get("kind") == Kind.NOTE else Kind.RISK_ASSESSMENT
        # A colleague's entry, or another window, may have changed the result since the note was read.
        if form.get("note", "").split() != text.split():
            problem = "Not saved: the result has changed since this page was shown. Read the note again."
            return visit.page("note.html", HTTPStatus.CONFLICT, case=case, note=text, kind=kind, problem=problem)
        saved = self._saver.save(visit.session, case.appraisal, text, kind)
        if saved.outcome in {Outcome.SAVED, Outcome.ALREADY_SAVED}:
            return visit.page("note.html", case=case, note=text, kind=kind, news=saved.message)
        kind = Kind.NOTE if saved.outcome is Outcome.NO_SUCH_RESOURCE else kind
        return visit.page("note.html", case=case, note=text, kind=kind, problem=saved.message)

    def _choices(self, session_id: str) -> ResponseReturnValue:
        session, state = self._visit(session_id)
        found = self._reading.choices(session)
        state.choices, state.unread, state.is_lost = found.choices, found.unread, False
        return self._keep(session, found if found.has_died else state).page("choose.html")

    def _choose(self, session_id: str) -> ResponseReturnValue:
        visit, form = self._visit(session_id), flask.request.form
        target = next((one for one in visit.state.choices if one.key == form.get("choice")), None)
        if not (target or (picked_kinds(form) and "choice" not in form)):
            return visit.page("choose.html", HTTPStatus.UNPROCESSABLE_CONTENT, problem="Choose one from the list.")
        state = self._reading.read(visit.session, target, () if target else [one.id for one in picked_kinds(form)])
        state.unsigned, state.choices = visit.state.unsigned, state.choices or visit.state.choices
        return self._keep(visit.session, state).go_to("risk")

    def _read_again(self, session_id: str) -> ResponseReturnValue:
        return self._as_now(self._visit(session_id)).go_to("risk")

    def _as_now(self, visit: Visit) -> Visit:
        session, old = visit
        state = self._reading.read(session, old.target, old.picked)
        state.unsigned = old.unsigned
        return self._keep(session, state)

    def _end(self, session_id: str) -> ResponseReturnValue:
        self._sessions.end(self._sessions.open(session_id))
        return flask.render_template("ended.html", session=None)

    def _visit(self, session_id: str) -> Visit:
        session = self._sessions.open(session_id)
        if state := PageState.of(session):
            is_outdated = state.snapshot and not state.snapshot.suits(self._site.scores)
            return self._as_now(Visit(session, state)) if is_outdated else Visit(session, state)
        target = read_target(session.app_context, f"Patient/{session.patient}")
        return self._keep(session, self._reading.read(session, target))

    def _keep(self, session: Session, state: PageState) -> Visit:
        self._sessions.keep(session, state.encoded())
        return Visit(session, state)

    def _case(self, visit: Visit, refused: Form | None = None) -> Case:
        session, state = visit
        assert state.snapshot
        entries = [*self._store.entries.of(session.owner, state.snapshot.anchor.patient), *state.unsigned]
        return Case(
            state.snapshot, self._site.scores, sorted(entries, key=lambda one: one.at), refused or state.refused
        )


def _note_on(visit: Visit, case: Case) -> str:
    return note(case.appraisal, patient=", ".join(visit.state.banner), read_at=case.snapshot.read_at)
