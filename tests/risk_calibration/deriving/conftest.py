import pytest

from tests.support.planted import planted, with_gaps


@pytest.fixture(scope="session")
def table():
    return with_gaps(planted(4000, 4, seed=11), 0.1, 11, ["albumin", "noise_2"])


@pytest.fixture(scope="session")
def derivation(table):
    """Chae's search takes seconds, so the tests share one."""
    from risk_calibration.deriving import derive

    return derive(table, "died")
