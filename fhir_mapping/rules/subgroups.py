"""The subgroup of heart surgery, by which a hospital's update is chosen."""

from fhir_mapping.operation import Operation
from risk_scores.local import Subgroup

_CABG = "cabg"
_AVR = "aortic_valve_replacement"
_AVR_BY_ANOTHER_NAME = frozenset({"aortic_valve_surgery", "heart_valve_replacement"})
_MAY_BE_PART_OF_AVR = frozenset({"aortic_valve_repair", "heart_valve_repair"})


def subgroup_of(operation: Operation) -> Subgroup | None:
    """None unless the operation is certain to be of one subgroup."""
    kinds = {kind.id for kind in operation.kinds if kind.cardiac == "surgery"}
    if not (kinds and operation.is_recognised):
        return None
    besides = kinds - {_CABG}
    if not besides:
        return Subgroup.CABG
    if besides - _AVR_BY_ANOTHER_NAME == {_AVR}:
        return Subgroup.AVR_CABG if _CABG in kinds else Subgroup.AVR
    may_be_avr = besides <= {_AVR, *_AVR_BY_ANOTHER_NAME, *_MAY_BE_PART_OF_AVR} and not besides <= _MAY_BE_PART_OF_AVR
    return None if may_be_avr else Subgroup.OTHER
