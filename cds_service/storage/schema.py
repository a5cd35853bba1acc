"""The tables. A change here needs a migration beside it. Times are seconds since 1970."""

import sqlalchemy as sql

metadata = sql.MetaData()

used_tokens = sql.Table(
    "used_tokens",
    metadata,
    sql.Column("digest", sql.String(64), primary_key=True),
    sql.Column("expires_at", sql.Double, nullable=False, index=True),
)

calls = sql.Table(
    "calls",
    metadata,
    sql.Column("id", sql.BigInteger().with_variant(sql.Integer, "sqlite"), primary_key=True),
    sql.Column("at", sql.Double, nullable=False, index=True),
    sql.Column("issuer", sql.Text, nullable=False),
    sql.Column("service", sql.Text, nullable=False),
    sql.Column("outcome", sql.Text, nullable=False),
    # The rest is empty unless there was, or in silent mode would have been, a card.
    sql.Column("card", sql.String(36), index=True),
    sql.Column("patient", sql.Text, index=True),
    sql.Column("user_id", sql.Text),
    sql.Column("subject", sql.String(64)),
    sql.Column("band_low", sql.Integer),
    sql.Column("band_high", sql.Integer),
    sql.Column("missing", sql.Text),
    sql.Column("record", sql.LargeBinary),
)

feedback = sql.Table(
    "feedback",
    metadata,
    sql.Column("card", sql.String(36), primary_key=True),
    sql.Column("outcome", sql.String(16), primary_key=True),
    sql.Column("sent_at", sql.String(64), primary_key=True),
    sql.Column("at", sql.Double, nullable=False, index=True),
    sql.Column("reason", sql.Text),
    sql.Column("comment", sql.Text),
    # Copied from the card, so that each call can look for an override in this table alone.
    sql.Column("service", sql.Text, nullable=False),
    sql.Column("subject", sql.String(64), index=True),
    sql.Column("band_low", sql.Integer, nullable=False),
    sql.Column("band_high", sql.Integer, nullable=False),
)

entries = sql.Table(
    "entries",
    metadata,
    sql.Column("id", sql.BigInteger().with_variant(sql.Integer, "sqlite"), primary_key=True),
    sql.Column("at", sql.Double, nullable=False, index=True),
    sql.Column("issuer", sql.Text, nullable=False),
    sql.Column("patient", sql.Text, nullable=False, index=True),
    sql.Column("subject_names", sql.JSON, nullable=False),
    sql.Column("subject_began", sql.Double),
    sql.Column("input", sql.Text, nullable=False),
    sql.Column("low", sql.Double),
    sql.Column("high", sql.Double),
    sql.Column("charted_low", sql.Double),
    sql.Column("charted_high", sql.Double),
    sql.Column("author", sql.Text),
    sql.Column("author_name", sql.Text),
    sql.Column("written", sql.Text, nullable=False),
    sql.Column("withdrawn", sql.Boolean, nullable=False),
)

sessions = sql.Table(
    "sessions",
    metadata,
    sql.Column("digest", sql.String(64), primary_key=True),
    sql.Column("ends_at", sql.Double, nullable=False, index=True),
    sql.Column("last_moment", sql.Double, nullable=False),  # beyond which no activity moves `ends_at`
    # The rest is encrypted.
    sql.Column("launched", sql.LargeBinary, nullable=False),
    sql.Column("tokens", sql.LargeBinary, nullable=False),
    sql.Column("kept", sql.LargeBinary),
)

keys = sql.Table(
    "keys",
    metadata,
    sql.Column("purpose", sql.String(64), primary_key=True),
    sql.Column("secret", sql.Text, nullable=False),
)

leases = sql.Table(
    "leases",
    metadata,
    sql.Column("digest", sql.String(64), primary_key=True),
    sql.Column("expires_at", sql.Double, nullable=False, index=True),
)

saves = sql.Table(
    "saves",
    metadata,
    sql.Column("subject", sql.String(64), primary_key=True),
    sql.Column("at", sql.Double, nullable=False, index=True),
    sql.Column("content", sql.String(64), nullable=False),
    sql.Column("identifier", sql.String(64), nullable=False),
    sql.Column("is_confirmed", sql.Boolean, nullable=False),
    sql.Column("reference", sql.Text),
)
