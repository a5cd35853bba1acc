"""What a hospital makes from its own outcomes: an update of a score, or a new score.

Each is a versioned JSON file that holds no patient rows, and each becomes an ordinary `Score`. So a plain install
serves them. Like the rest of `risk_scores`, this does no I/O.
"""

import json

from risk_scores.errors import InputError
from risk_scores.local.derived import DerivedScore
from risk_scores.local.features import Feature
from risk_scores.local.update import Method, Subgroup, Update

__all__ = ["MOST_BYTES", "DerivedScore", "Feature", "Method", "Subgroup", "Update", "parse"]

MOST_BYTES = 1_000_000


def parse(content: bytes) -> Update | DerivedScore:
    """Read either kind of file. The `InputError` says what is wrong; the caller adds the file's name."""
    if len(content) > MOST_BYTES:
        raise InputError(f"It is larger than {MOST_BYTES:,} bytes, which no update or derived score is.")
    try:
        plain = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"It is not JSON: {error}.") from None
    stated = plain.get("format") if isinstance(plain, dict) else None
    if stated == Update.FORMAT:
        return Update.from_json(plain)
    if stated == DerivedScore.FORMAT:
        return DerivedScore.from_json(plain)
    raise InputError(f"Its format is {stated!r:.80}. This release reads {Update.FORMAT!r} and {DerivedScore.FORMAT!r}.")
