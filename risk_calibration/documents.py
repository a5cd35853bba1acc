"""Results as the plain values that JSON holds."""

from typing import Any

import numpy as np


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
