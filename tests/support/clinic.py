"""A stand-in EHR with the service beside it: signed hook calls, and the app's pages without a browser."""

import re
from contextlib import contextmanager
from html.parser import HTMLParser
from urllib.parse import urljoin

from tests.support.deployments import Deployment
from tests.support.hooks import ORDER_SIGN, TOKEN, with_patient
from tests.support.signing import NORTH, token
from tests.support.smart import Browser, SmartEhr, running_app

_UNSEEN = {"option", "title"}


class Page(HTMLParser):
    """Its words, and the first form's fields as a browser would send them."""

    def __init__(self, browser, response):
        super().__init__()
        self.browser, self.url, self.status, self.html = browser, response.url, response.status_code, response.text
        self.fields, self.buttons, self._words, self._forms, self._open = {}, {}, [], [], ("", {})
        self.choices = []
        self.feed(self.html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self._open = tag, given
        if tag == "form":
            self._forms.append(given["action"])
        if tag == "button" and "id" in given:
            self.buttons[given["id"]] = given
        if given.get("name") == "choice":
            self.choices.append(given["value"])
        if len(self._forms) != 1:
            return
        if tag == "select":
            self._select = given["name"]
        elif tag == "option" and ("selected" in given or self._select not in self.fields):
            self.fields[self._select] = given.get("value")
        elif tag == "input" and (given["type"] not in {"radio", "checkbox"} or "checked" in given):
            self.fields[given["name"]] = given.get("value") or ""

    def handle_endtag(self, tag):
        self._open = "", {}

    def handle_data(self, data):
        tag, given = self._open
        if tag == "textarea":
            self.fields[given["name"]] = data
        elif tag == "option" and len(self._forms) == 1 and self.fields[self._select] is None:
            self.fields[self._select] = data
        if tag not in _UNSEEN:
            self._words.append(data)

    @property
    def figures(self):
        """By the score's title."""
        found = re.findall(r'<h2>([^<]+)<span>,[^<]*</span></h2>\s*<p class="figure[^>]*>([^<]+)', self.html)
        return {title: figure.strip() for title, figure in found}

    def send(self, to=None, **changes):
        """Two underscores in a name stand for a dot."""
        form = self.fields | {name.replace("__", "."): value for name, value in changes.items()}
        return Page(self.browser, self.browser.post(self._at(to) if to else urljoin(self.url, self._forms[0]), form))

    def press(self, button, **changes):
        return self.send(**{self.buttons[button]["name"]: self.buttons[button]["value"]}, **changes)

    def go(self, path=""):
        return Page(self.browser, self.browser.get(self._at(path)))

    def _at(self, path):
        return re.match(r".*/smart/app/[^/?]+", self.url)[0] + path


class Clinic(Deployment):
    def __init__(self, ehr, service, browser):
        self.ehr, self.service, self.browser = ehr, service, browser
        ehr.access_tokens.add(TOKEN)

    def send(self, method, path, headers=None, content=None):
        return self.browser.request(method, self.service.url + path, headers=headers, data=content)

    def post(self, body, service=ORDER_SIGN, issuer=NORTH):
        return super().post(body, service, bearer=token("", issuer, aud=f"{self.service.url}/cds-services/{service}"))

    def holding(self, *resources):
        self.ehr.resources = with_patient(resources)
        return self

    def launch_url(self, card=None):
        self.ehr.granted["appContext"] = card and card["links"][0]["appContext"]
        return self.ehr.launch_url(self.service.url)

    def open(self, card=None):
        return Page(self.browser, self.browser.get(self.launch_url(card)))

    def calculator(self, score):
        return Page(self.browser, self.browser.get(f"{self.service.url}/smart/calculator/{score}"))


@contextmanager
def running_clinic(folder, **settings):
    with SmartEhr() as ehr, running_app(folder, ehr.url, **settings) as service, Browser() as browser:
        yield Clinic(ehr, service, browser)
