"""Scores on tables: validating, updating, comparing centres, deriving, and the reports of each.

It needs the `analysis` extra and is the only package that uses NumPy. Of our own it imports `risk_scores` alone.
"""
