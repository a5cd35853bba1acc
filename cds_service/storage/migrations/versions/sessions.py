"""The app's sessions with their key, leases, and what it has saved to charts."""

import sqlalchemy as sql
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.create_table(
        "sessions",
        sql.Column("digest", sql.String(64), primary_key=True),
        sql.Column("ends_at", sql.Double, nullable=False, index=True),
        sql.Column("last_moment", sql.Double, nullable=False),
        sql.Column("launched", sql.LargeBinary, nullable=False),
        sql.Column("tokens", sql.LargeBinary, nullable=False),
        sql.Column("kept", sql.LargeBinary),
    )
    op.create_table(
        "keys",
        sql.Column("purpose", sql.String(64), primary_key=True),
        sql.Column("secret", sql.Text, nullable=False),
    )
    op.create_table(
        "leases",
        sql.Column("digest", sql.String(64), primary_key=True),
        sql.Column("expires_at", sql.Double, nullable=False, index=True),
    )
    op.create_table(
        "saves",
        sql.Column("subject", sql.String(64), primary_key=True),
        sql.Column("at", sql.Double, nullable=False, index=True),
        sql.Column("content", sql.String(64), nullable=False),
        sql.Column("identifier", sql.String(64), nullable=False),
        sql.Column("is_confirmed", sql.Boolean, nullable=False),
        sql.Column("reference", sql.Text),
    )
