"""From an export to a table with one row for each operation or ICU stay.

The work has two passes, each of many tasks. The first filters the files and spills what matters by patient, and the
second scores one partition of the patients at a time. `tasks` and what it imports run in the workers, so they stay
light; `building` needs the analysis extra, and `cluster` the cluster extra.
"""
