"""What the service keeps: used tokens, calls, cards, feedback, entries and sessions. SQLite or PostgreSQL."""
