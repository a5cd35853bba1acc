"""On Python 3.15, where OptBinning does not install."""

import sys

from tests.support.commands import periop


def test_derive_says_at_once_that_it_needs_3_14_and_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setattr("cds_service.cli.deriving._IS_PAST_3_14", True)
    monkeypatch.setitem(sys.modules, "optbinning", None)
    run = periop("derive", tmp_path / "absent.csv", "--outcome", "died", "--out", tmp_path / "score.json")
    assert run.status == 1
    assert run.err.startswith("periop: derive needs Python 3.14")
    assert "uv venv --python 3.14" in run.err
