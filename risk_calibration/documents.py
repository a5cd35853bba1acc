"""Results as the plain values that JSON holds."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from risk_calibration.files import write_text
from risk_scores.assessment import Json


def as_json(value: Any) -> Any:
    """A named tuple becomes an object, and an array a list."""
    match value:
        case np.ndarray() | np.generic():
            return value.tolist()
        case tuple() if hasattr(value, "_asdict"):
            return as_json(value._asdict())
        case dict():
            return {name: as_json(each) for name, each in value.items()}
        case list() | tuple():
            return [as_json(each) for each in value]
    return value


def save_json(path: str | Path, document: Json) -> None:
    write_text(Path(path), json.dumps(document, indent=2, ensure_ascii=False) + "\n")
