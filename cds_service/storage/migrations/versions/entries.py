"""What clinicians enter in the app."""

import sqlalchemy as sql
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "entries",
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
