"""Who may be shown a risk of death."""


def is_patient_or_related(user: str | None) -> bool:
    """`user` is a reference, relative or absolute."""
    return not {"Patient", "RelatedPerson"}.isdisjoint((user or "").split("/")[:-1])
