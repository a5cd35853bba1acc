"""What the sample EHR holds, in memory alone."""

import secrets
import threading
from datetime import UTC, datetime

from cds_service.demo.charting import SamplePatient
from cds_service.demo.patients import sample_patients
from risk_scores.assessment import Json

USER = "Practitioner/made-up-doctor"
USER_NAME = "Dr Demo (made up)"
PRACTITIONER: Json = {"resourceType": "Practitioner", "id": USER.partition("/")[2], "name": [{"text": USER_NAME}]}

_MOST_KEPT = 1000


class Records:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.patients: dict[str, SamplePatient] = {
            one.key: one for one in sample_patients(datetime.now(UTC).astimezone())
        }


class Recent[T]:
    """Things handed out under a secret name. The oldest go, so a demo that is left running does not grow."""

    def __init__(self) -> None:
        self._kept: dict[str, T] = {}
        self._lock = threading.Lock()

    def keep(self, thing: T, name: str | None = None) -> str:
        with self._lock:
            self._kept[name := name or secrets.token_urlsafe()] = thing
            if len(self._kept) > _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
        return name

    def get(self, name: str | None) -> T | None:
        return self._kept.get(name or "")

    def take(self, name: str | None) -> T | None:
        with self._lock:
            return self._kept.pop(name or "", None)
