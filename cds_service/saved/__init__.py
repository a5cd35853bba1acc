"""Saved charts and hook requests: finding the files, telling what each is, and reading them a little at a time.

`periop assess`, `codes` and `cohort` all read through here. It may import `fhir_mapping` and an export's manifest.
"""
