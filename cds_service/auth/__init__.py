"""Signed tokens: each EHR's public `keys`, the check of a call's token in `callers`, and our own in `signing`."""
