"""Scores on tables: validating, updating, comparing centres, deriving, and the reports of each.

It needs the `analysis` extra and is the only package that uses NumPy. Of our own it imports `risk_scores` alone.

`tables` reads and scores a table, and `sample` adds its outcomes. `solver`, `measures` and `curves` are the statistics,
and `reports` the wording, tables and plots that the analyses share. Each analysis is a package: `validation`,
`updating`, `centres`, `study` and `deriving`.
"""
