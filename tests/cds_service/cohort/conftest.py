import pytest

from tests.support.operated import cohort, write_export


@pytest.fixture
def out(tmp_path):
    return tmp_path / "cohort.csv"


@pytest.fixture
def export(tmp_path):
    return tmp_path / "export"


@pytest.fixture
def cohort_of(export, out):
    def make(*resources, score="pospom", options=(), without=()):
        return cohort(write_export(export, resources, without=without), out, score, *options)

    return make
