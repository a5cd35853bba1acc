"""Signed tokens: each EHR's public `keys`, the check of a call's token in `callers`, and our own in `signing`."""

MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
"""What a token or key of the wrong shape makes the libraries raise."""
