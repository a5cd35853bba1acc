"""The manual must not drift from the product."""

import doctest
import re
import subprocess
import sys
from urllib.parse import unquote, urlsplit

import pytest

from risk_scores import SCORES
from tests.support.commands import periop
from tests.support.paths import REPO

DOCS = REPO / "docs"
PAGES = sorted([*REPO.glob("*.md"), *DOCS.rglob("*.md")])
REGENERATE = f"for id in {' '.join(SCORES)}; do .venv/bin/periop scores $id --markdown > docs/scores/$id.md; done"


def _prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text("utf-8"))


def _links(page):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", _prose(page)))


def _anchors(page):
    headings = re.findall(r"(?m)^#+ +(.+)$", _prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def _resolves(page, link):
    url = urlsplit(link)
    if url.scheme:
        return True
    target = page.parent / unquote(url.path) if url.path else page
    return target.exists() and (not url.fragment or target.suffix != ".md" or url.fragment in _anchors(target))


@pytest.mark.parametrize("score_id", SCORES)
def test_a_scores_page_is_its_declaration(score_id):
    page = DOCS / "scores" / f"{score_id}.md"
    written = page.read_text("utf-8") if page.exists() else None
    assert written == periop("scores", score_id, "--markdown").out, f"Write the pages again with:\n{REGENERATE}"


def test_the_index_lists_every_score_and_no_other_has_a_page():
    expected = {f"{score_id}.md" for score_id in SCORES}
    assert expected <= set(_links(DOCS / "scores" / "README.md"))
    assert {page.name for page in (DOCS / "scores").glob("*.md")} == expected | {"README.md"}


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in DOCS.glob("*.md")} <= set(_links(REPO / "README.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(REPO).as_posix())
def test_relative_links_resolve(page):
    assert [link for link in _links(page) if not _resolves(page, link)] == []


def _blocks(page, language):
    return "\n".join(re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8")))


@pytest.mark.parametrize(
    "page", [page for page in sorted(DOCS.glob("*.md")) if _blocks(page, "(?:sh|pycon)")], ids=lambda page: page.name
)
def test_a_pages_commands_and_examples_run_in_an_empty_folder(page, tmp_path, monkeypatch):
    if "periop derive" in _blocks(page, "sh"):
        pytest.importorskip("optbinning")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(REPO))
    script = f'periop() {{ "$0" -m cds_service "$@"; }}\n{_blocks(page, "sh")}'
    run = subprocess.run(["sh", "-ec", script, sys.executable], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr

    exec(_blocks(page, "python"), {})
    assert not doctest.testfile(str(page), module_relative=False, encoding="utf-8", verbose=False).failed
