"""The time of a live call."""

from datetime import datetime, tzinfo

from fhir_mapping.times import AsOf


def now_in(zone: tzinfo | None) -> AsOf:
    """With no zone, this machine's."""
    return AsOf.at(datetime.now(zone).astimezone(zone), live=True)
