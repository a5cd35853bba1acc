"""The settings file, and a site's own codes."""

import pytest

from cds_service.api import InputError, load_settings
from tests.support.hooks import call
from tests.support.replays import replay
from tests.support.resources import LOCAL, SNOMED, concept, condition, observation, order

CPT = "http://www.ama-assn.org/go/cpt"
HEADER = "system,code,maps_to\n"


@pytest.fixture
def settings_with(tmp_path):
    def load(toml='code_files = ["codes.csv"]', codes=None, encoding="utf-8"):
        if codes is not None:
            (tmp_path / "codes.csv").write_text(codes, encoding)
        (tmp_path / "periop.toml").write_text(toml)
        return load_settings(tmp_path / "periop.toml")

    return load


def test_the_defaults_are_3_seconds_and_5_percent():
    assert (load_settings().fhir_deadline_seconds, load_settings().warning_percent) == (3, 5)


def test_a_misspelt_variable_is_refused_and_those_of_kubernetes_are_not(monkeypatch):
    for name in ("PERIOP_PORT", "PERIOP_SERVICE_HOST", "PERIOP_SERVICE_PORT", "PERIOP_PORT_8000_TCP"):
        monkeypatch.setenv(name, "8000")
    load_settings()

    monkeypatch.setenv("PERIOP_DATABSE_URL", "postgresql://database/periop")
    with pytest.raises(InputError, match="Did you mean 'PERIOP_DATABASE_URL'"):
        load_settings()


def test_a_variable_overrides_the_file(settings_with, monkeypatch):
    monkeypatch.setenv("PERIOP_WARNING_PERCENT", "8")
    assert settings_with("warning_percent = 2").warning_percent == 8


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("warning_precent = 2", "warning_precent"),
        ("_env_prefix = 'X'", "_env_prefix"),
        ("warning_percent = 0", "warning_percent"),
        ("warning_percent = nan", "warning_percent"),
        ("fhir_deadline_seconds = 'soon'", "fhir_deadline_seconds"),
        ("timezone = 'Mars/Olympus'", "timezone"),
        ("warning_percent = ", "periop.toml"),
    ],
)
def test_a_mistake_in_the_settings_is_named(settings_with, toml, cause):
    with pytest.raises(InputError, match=cause):
        settings_with(toml)


def test_no_cpt_code_is_shipped_and_a_site_maps_its_own(settings_with):
    files = settings_with(codes=f"{HEADER}{CPT},47562,cholecystectomy\n").code_files
    assert call(order(concept("47562", CPT))) is None
    assert call(order(concept("47562", CPT)), code_files=files).of("pospom")["points"] == [22, 22]


def test_a_sites_own_observation_code_is_searched_for_and_read(settings_with, server):
    files = settings_with(codes=f"{HEADER}{LOCAL},ASA1,asa\n").code_files
    assert (
        call(order(), observation(concept("ASA1", LOCAL), "3"), server=server, code_files=files).value("asa") == "III"
    )


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")])
def test_a_code_file_is_read_as_a_spreadsheet_saved_it(settings_with, separator, encoding):
    codes = f"System,Code,Maps to,Name\n{LOCAL},HF,heart_failure,Herzschwäche\n".replace(",", separator)
    settings = settings_with(codes=codes, encoding=encoding)
    assert replay(order(), condition("HF", LOCAL), settings=settings).value("heart_failure") == "yes"


@pytest.mark.parametrize(
    ("codes", "cause"),
    [
        (None, "codes.csv"),
        ("a,b\n1,2\n", "maps_to"),
        (f"{HEADER}{CPT},47562,colecystectomy\n", "line 2.*cholecystectomy"),
        (f"{HEADER}{SNOMED},1.23E+14,cancer\n", "line 2.*spreadsheet"),
        (f"{HEADER},47562,cholecystectomy\n", "line 2.*system"),
    ],
)
def test_a_mistake_in_a_code_file_is_named(settings_with, codes, cause):
    with pytest.raises(InputError, match=cause):
        replay(order(), settings=settings_with(codes=codes))
