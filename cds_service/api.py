"""The Python API: what the commands do, from dicts or `fhir.resources` models. Nothing here uses the network."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

import msgspec
from pydantic import BaseModel

from cds_service.hooks.consulting import Consultation
from cds_service.replay import Replay
from cds_service.saved.files import parse_document
from cds_service.settings import Settings, load_settings
from risk_scores import InputError, score
from risk_scores.appraisal import Appraisal
from risk_scores.assessment import Json

__all__ = ["InputError", "Settings", "assess", "cards", "load_settings", "score"]

type Document = Mapping[str, Any] | BaseModel
type Source = Document | Iterable[Document]


def assess(
    source: Source, *, patient: str | None = None, as_of: datetime | None = None, settings: Settings | None = None
) -> list[Appraisal]:
    """Score a Bundle, a list of resources or a hook request, as `periop assess` does.

    Returns one appraisal for each operation. Its `assessments` hold each score's result. The resources are taken
    to be the whole chart. Raises `InputError` for input that cannot be used.
    """
    return [one.appraisal for one in _consult(source, patient, as_of, settings) if one.appraisal]


def cards(
    source: Source, *, patient: str | None = None, as_of: datetime | None = None, settings: Settings | None = None
) -> list[Json]:
    """The CDS Hooks cards for the same input as `assess` takes."""
    return [one.card for one in _consult(source, patient, as_of, settings) if one.card]


def _consult(
    source: Source, patient: str | None, as_of: datetime | None, settings: Settings | None
) -> list[Consultation]:
    try:
        content = _encoder.encode(source if isinstance(source, Mapping | BaseModel) else list(source))
    except TypeError as error:
        raise InputError(f"The input must be dicts or fhir.resources models: {error}") from None
    if (document := parse_document(content)) is None:
        raise InputError("The input is neither FHIR nor a hook request.")
    results = Replay(settings or Settings(), as_of).of_document(document, patient)
    return [consultation for result in results for consultation in result.consultations]


def _as_json(value: object) -> object:
    if isinstance(value, BaseModel):
        return msgspec.Raw(value.model_dump_json().encode())
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"{type(value).__name__} is neither")


_encoder = msgspec.json.Encoder(enc_hook=_as_json, decimal_format="number")
