"""The app's pages, beside a hook call that fetches the same chart from the same EHR on loopback."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import requests
from calls import call_of
from ehr import Ehr, running_ehr
from hooks import timed_card
from serving import Server, serving
from timing import Row, call, main

_HOOK = "a hook call that fetches the chart"


def rows(quick: bool) -> Iterator[Row]:
    with serving("--no-auth") as server, running_ehr() as ehr:
        for name in ("preop-patient-view", "icu-patient-view"):
            for size in (5000,) if quick or name.startswith("icu") else (500, 5000, 50_000):
                samples = defaultdict(list)
                for seed in range(3 if size > 5000 else 9):
                    for page, seconds in _visit(server, ehr, server.services()[name], seed, size):
                        samples[page].append(seconds)
                hook = statistics.median(samples.pop(_HOOK))
                for page, times in samples.items():
                    if (is_first := page.startswith("first")) or size == 5000:
                        path, goal = (
                            f"App, {name.partition('-')[0]}: {page}",
                            0.5 if is_first and size == 5000 else None,
                        )
                        yield Row(path, f"{size:,} resources", statistics.median(times), _HOOK, hook, goal)


def _visit(server: Server, ehr: Ehr, service: dict, seed: int, size: int) -> Iterator[tuple[str, float]]:
    one = call_of(service, seed, size)
    ehr.hold(one.patient, one.resources)
    seconds, card = timed_card(server, one.path, one.reading_from(ehr.url))
    yield _HOOK, seconds
    with requests.Session() as browser:
        browser.trust_env = False
        pages = []
        browser.hooks["response"].append(lambda response, **_: response.raise_for_status() or pages.append(response))
        for way, context in (("the EHR's menu", None), ("a card", card["links"][0]["appContext"])):
            ehr.app_context = context
            address = f"http://127.0.0.1:{server.port}/smart/launch?iss={ehr.url}&launch=any"
            while "/smart/app/" not in address:
                address = browser.get(address, allow_redirects=False).next.url
            yield f"first page, from {way}", call(partial(browser.get, address)).seconds
        form = dict(re.findall(r'name="(csrf|key)" value="([^"]+)"', pages[-1].text)) | {"age": "81"}
        ehr.reads.clear()
        yield "an entry, and the page after it", call(partial(browser.post, address, form)).seconds
        yield "what if", call(partial(browser.post, f"{address}/what-if", form)).seconds
        yield "the patient's sheet", call(partial(browser.get, f"{address}/patient")).seconds
        yield "the note", call(partial(browser.get, f"{address}/note")).seconds
    if ehr.reads or "81 years" not in pages[-1].text:
        raise RuntimeError("A recalculation read from the EHR, or did not take the entry.")


if __name__ == "__main__":
    main(rows)
