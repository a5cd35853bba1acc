"""Settings: one TOML file, which `PERIOP_*` variables override."""

import os
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, Self, override
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError
from urllib3.util import parse_url

from cards import Policy
from cds_service.addresses import checked_address, checked_origin, is_same, parse_address
from cds_service.code_files import read_code_files
from cds_service.hooks.services import SERVICES
from cds_service.local_files import with_local_files
from fhir_mapping.site import Site
from fhir_mapping.sources import Source
from fhir_mapping.stages.measured import LOOK_BACK_DAYS
from fhir_mapping.times import Calendar
from fhir_mapping.vocabulary import Vocabulary
from risk_scores.errors import InputError, unknown_name
from risk_scores.local.in_use import ScoresInUse
from risk_scores.published import SAPS3, score_named

type Address = Annotated[str, AfterValidator(checked_address)]
type Origin = Annotated[str, AfterValidator(checked_origin)]
type ScoreName = Annotated[str, AfterValidator(lambda name: score_named(name).id)]

_SQLITE = "sqlite:///"
_LEAST_PERCENT = {"preop-patient-view": 1.0}  # it fires for everyone who opens the chart


class Ehr(BaseModel):
    """A system that may call us, launch the app, or both."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    issuer: str = Field(min_length=1)
    jwks_file: Path | None = None
    jwks_url: Address | None = None
    fhir_servers: tuple[Address, ...] = ()
    smart_client_id: str | None = None
    smart_client_secret: SecretStr | None = None
    smart_key_file: Path | None = None
    smart_key_id: str | None = None
    smart_scopes: str | None = None
    smart_frame_origins: tuple[Origin, ...] = ()

    @property
    def calls_hooks(self) -> bool:
        return bool(self.jwks_file or self.jwks_url)

    @property
    def launches_app(self) -> bool:
        return bool(self.smart_client_id and self.fhir_servers)

    @model_validator(mode="after")
    def _has_keys(self) -> Self:
        if (self.jwks_file and self.jwks_url) or not (self.calls_hooks or self.launches_app):
            raise ValueError("give either jwks_file or jwks_url; for the app alone, smart_client_id and fhir_servers")
        if self.smart_client_secret and self.smart_key_file:
            raise ValueError("give smart_client_secret or smart_key_file, not both")
        if self.smart_key_id and not self.smart_key_file:
            raise ValueError("smart_key_id names the key of a smart_key_file, and there is none")
        return self


class ServiceSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    mode: Literal["off", "silent", "on"] = "on"
    least_percent: float | None = Field(default=None, ge=0, le=100)


class DerivedFile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    file: Path
    patients_of: ScoreName


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PERIOP_", env_nested_delimiter="__", extra="forbid", frozen=True)

    # Who may call, and whom we call
    public_url: Address | None = None
    ehr: tuple[Ehr, ...] = ()
    cors_origins: tuple[Origin, ...] = ()
    ca_bundle: Path | None = None
    fhir_deadline_seconds: float = Field(default=3, gt=0, le=60)
    max_concurrent_calls: int = Field(default=64, ge=1, le=512)

    # What is kept
    database_url: str | None = Field(default=None, repr=False)
    retention_days: float = Field(default=180, gt=0, le=36_500)
    entry_retention_days: float = Field(default=3650, gt=0, le=36_500)
    session_key: SecretStr | None = Field(default=None, min_length=32)

    # Alerts
    warning_percent: float = Field(default=5, gt=0, le=100)
    override_days: float = Field(default=7, ge=0, le=365)
    services: dict[str, ServiceSettings] = Field(default_factory=dict)

    # The site's chart
    timezone: ZoneInfo | None = None
    code_files: tuple[Path, ...] = ()
    look_back_days: dict[str, Annotated[int, Field(ge=1, le=3650)]] = Field(default_factory=dict)
    not_offered: frozenset[Source] = frozenset()
    ignorable_withheld: tuple[Annotated[str, Field(min_length=3)], ...] = ()

    # The site's scores
    saps3_equation: str = "global"
    nmlpr_scale: float | None = Field(default=None, ge=100, le=1000)
    optional_scores: tuple[ScoreName, ...] = ()
    update_files: tuple[Path, ...] = ()
    derived_scores: tuple[DerivedFile, ...] = ()

    @field_validator("ehr")
    @classmethod
    def _issuers_differ(cls, ehrs: tuple[Ehr, ...]) -> tuple[Ehr, ...]:
        if len({ehr.issuer for ehr in ehrs}) < len(ehrs):
            raise ValueError("two have the same issuer")
        return ehrs

    @field_validator("services")
    @classmethod
    def _are_services(cls, services: dict[str, ServiceSettings]) -> dict[str, ServiceSettings]:
        merged: dict[str, ServiceSettings] = {}
        for spelt, own in services.items():
            name = spelt.replace("_", "-")  # a variable's name has no hyphen, and its entry follows the file's
            if name not in SERVICES:
                raise unknown_name("service", name, SERVICES)
            merged[name] = merged.get(name, own).model_copy(update=own.model_dump(exclude_unset=True))
        return merged

    @field_validator("look_back_days")
    @classmethod
    def _has_a_window(cls, days: dict[str, int]) -> dict[str, int]:
        if unknown := days.keys() - LOOK_BACK_DAYS.keys():
            raise unknown_name("look-back window for", min(unknown), LOOK_BACK_DAYS)
        return days

    @field_validator("saps3_equation")
    @classmethod
    def _is_an_equation(cls, name: str) -> str:
        SAPS3.using(name)
        return name

    @classmethod
    @override
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings

    def site(self) -> Site:
        return Site(
            Vocabulary(read_code_files(self.code_files)),
            Calendar(self.timezone),
            self.look_back_days,
            self.not_offered,
            self.ignorable_withheld,
            self.scores(),
            self.nmlpr_scale,
        )

    def scores(self) -> ScoresInUse:
        published = ScoresInUse(saps3_equation=self.saps3_equation, turned_on=self.optional_scores)
        derived = ((one.file, one.patients_of) for one in self.derived_scores)
        return with_local_files(published, derived, self.update_files)

    def owners_of_ids(self, issuer: str, fhir_server: str | None) -> list[str]:
        """Whose `Patient/123` this may be. One issuer may sign for several hospitals, each of which numbers its own."""
        servers = next((ehr.fhir_servers for ehr in self.ehr if ehr.issuer == issuer), ())
        if len(servers) <= 1:
            return [issuer]
        url = parse_address(fhir_server or "")
        return [one.rstrip("/") for one in servers if url is None or is_same(url, parse_url(one))]

    def policy(self) -> Policy:
        return Policy(warning_threshold=self.warning_percent / 100)

    def mode(self, service_id: str) -> str:
        return own.mode if (own := self.services.get(service_id)) else "on"

    def least_risk(self, service_id: str) -> float:
        own = self.services.get(service_id)
        return (own.least_percent if own and own.least_percent is not None else _LEAST_PERCENT.get(service_id, 0)) / 100


def load_settings(path: Path | None = None, *, default_database: bool = True) -> Settings:
    """Relative paths start from the file's folder, as does the SQLite file that is used when no database is named."""
    _refuse_misspelt_variables()
    where = f"{path}: " if path else "The PERIOP_ variables: "
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
        if unknown := values.keys() - Settings.model_fields.keys():
            raise InputError(where + str(unknown_name("setting", min(unknown), Settings.model_fields)))
        settings = Settings(**values)
    except OSError as error:
        raise InputError(f"{where}{error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, SettingsError) as error:
        raise InputError(f"{where}{error}") from None
    except ValidationError as error:
        raise InputError(where + "; ".join(map(_fault, error.errors()))) from None
    return _from_folder(settings, path.absolute().parent if path else Path.cwd(), default_database)


def _refuse_misspelt_variables() -> None:
    """Only near misses, since Kubernetes sets variables such as PERIOP_PORT for a service of that name."""
    known = [f"PERIOP_{name.upper()}" for name in Settings.model_fields]
    for name in {name.upper().partition("__")[0] for name in os.environ} - {*known}:
        if name.startswith("PERIOP_") and get_close_matches(name, known, cutoff=0.9):
            raise unknown_name("setting", name, known)


def _from_folder(settings: Settings, folder: Path, default_database: bool) -> Settings:
    url = settings.database_url or (f"{_SQLITE}periop.db" if default_database else None)
    if url and url.startswith(_SQLITE) and (file := url.removeprefix(_SQLITE)) not in {"", ":memory:"}:
        url = f"{_SQLITE}{folder / file}"
    return settings.model_copy(
        update={
            "database_url": url,
            "ca_bundle": settings.ca_bundle and folder / settings.ca_bundle,
            "code_files": tuple(folder / file for file in settings.code_files),
            "update_files": tuple(folder / file for file in settings.update_files),
            "derived_scores": tuple(_paths_from(folder, one) for one in settings.derived_scores),
            "ehr": tuple(_paths_from(folder, one) for one in settings.ehr),
        }
    )


def _paths_from[M: BaseModel](folder: Path, table: M) -> M:
    return table.model_copy(update={name: folder / value for name, value in table if isinstance(value, Path)})


def _fault(error: ErrorDetails) -> str:
    cause = "no such setting" if error["type"] == "extra_forbidden" else error["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, error['loc']))}: {cause}".removeprefix(": ")
