import polars as pl
import pytest

from tests.support.commands import periop


@pytest.fixture
def scoring(tmp_path):
    """Run `periop score` on a file of this text or these bytes. Gives the run, and the table's path."""

    def run(content, *options, score="s-mpm", name="in.csv", out="out.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return periop("score", score, tmp_path / name, "--out", tmp_path / out, *options), tmp_path / out

    return run


@pytest.fixture
def scored(scoring):
    def table(content, *options, **names):
        run, out = scoring(content, *options, **names, out="out.parquet")
        assert run.status == 0, run.err
        return pl.read_parquet(out)

    return table


@pytest.fixture
def refusal(scoring):
    def message(content, *options, **names):
        run, out = scoring(content, *options, **names)
        assert run.status
        assert not out.exists()
        return run.err

    return message
