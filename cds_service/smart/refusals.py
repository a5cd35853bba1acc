"""Why the app does not open, and what to do about it. No such page redirects, so a failed launch never loops."""

from enum import Enum
from http import HTTPStatus

import flask

from cds_service.logs import request_id

_AGAIN = "Close this window, and open the app again from the patient's chart."
_KEPT = "Entries that were shown with your name are kept."
_TELL = "If this happens again, tell your IT team."


class Refusal(Enum):
    NO_EHR_NAMED = (
        HTTPStatus.BAD_REQUEST,
        "Open this app from the EHR",
        "Open it from a patient's chart or from a card, or use the link that your IT team gave you.",
    )
    NOT_SET_UP = (
        HTTPStatus.FORBIDDEN,
        "This app is not set up for your EHR",
        "Ask your IT team to add the EHR to the app's settings.",
    )
    NO_COOKIE = (
        HTTPStatus.BAD_REQUEST,
        "The launch could not be completed",
        f"It took more than 10 minutes, or this browser blocked the app's cookie. {_AGAIN} If this happens again, "
        "allow cookies for this app, or ask your IT team to have the EHR open it in a window of its own.",
    )
    LAUNCH_OVER = (HTTPStatus.BAD_REQUEST, "This launch is over", _AGAIN)
    DENIED = (HTTPStatus.FORBIDDEN, "The EHR did not give access", f"{_AGAIN} {_TELL}")
    EHR_FAILED = (
        HTTPStatus.FAILED_DEPENDENCY,
        "The EHR did not answer as expected",
        f"Wait a moment, and open the app again from the patient's chart. {_TELL}",
    )
    NO_PATIENT = (HTTPStatus.BAD_REQUEST, "No patient was chosen", "Open a patient's chart, and then this app.")
    NOT_A_CLINICIAN = (
        HTTPStatus.FORBIDDEN,
        "This app is for clinicians",
        "Please ask your surgeon or anaesthetist about the risks of an operation.",
    )
    ANOTHER_BROWSER = (
        HTTPStatus.FORBIDDEN,
        "This address opens nothing by itself",
        "It works only where the app was launched, with cookies allowed. Open the app from the patient's chart.",
    )
    SESSION_OVER = (
        HTTPStatus.FORBIDDEN,
        "This session has ended",
        f"A session ends after 15 idle minutes, or 8 hours. {_AGAIN} {_KEPT}",
    )
    ACCESS_LAPSED = (
        HTTPStatus.FORBIDDEN,
        "Access to the chart has lapsed",
        f"The app needs a new launch. {_AGAIN} {_KEPT}",
    )
    FOREIGN_FORM = (
        HTTPStatus.FORBIDDEN,
        "Nothing was changed",
        "The form did not come from this session. Go back, reload the page, and try again.",
    )


class RefusedError(Exception):
    def __init__(self, refusal: Refusal, cause: str | None = None) -> None:
        """The cause is shown and logged, so it holds only our own words."""
        super().__init__(refusal.name.lower())
        self.refusal = refusal
        self.cause = cause


def refused(error: RefusedError) -> flask.Response:
    flask.g.facts |= {"reason": str(error)} | ({"cause": error.cause} if error.cause else {})
    return _page(*error.refusal.value, cause=error.cause)


def refusal_page(status: int, cause: str | None) -> flask.Response:
    """For the errors that the app shares with the rest of the service."""
    if status == HTTPStatus.TOO_MANY_REQUESTS or HTTPStatus(status).is_server_error:
        return _page(status, "The app cannot answer now", f"Wait a moment, and reload this page. {_TELL}", cause)
    return _page(status, "This page cannot be shown", f"Go back, or open the app again from the chart. {_TELL}", cause)


def _page(status: int, title: str, advice: str, cause: str | None) -> flask.Response:
    flask.g.is_refusal = True
    page = flask.render_template("refusal.html", title=title, advice=advice, cause=cause, reference=request_id.get())
    return flask.Response(page, status)
