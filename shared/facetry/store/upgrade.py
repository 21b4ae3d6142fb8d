"""Bringing a database to this release's format."""

from pathlib import Path

import sqlalchemy as sa

from facetry.domain.errors import BadSettings
from facetry.store.database import Connection, Database, is_sqlite

FORMAT = "0001"
"""The newest migration. Knowing it here spares every command the import of Alembic."""

_MIGRATION_LOCK = 0x66616365


def upgrade(database: Database) -> None:
    """Safe when several processes start at once. A newer format is refused untouched."""
    with database.read() as conn:
        if stored_format(conn) == FORMAT:
            return
    from alembic import command
    from alembic.config import Config

    with database.write() as conn:
        if not is_sqlite(conn):
            conn.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        config = Config(attributes={"connection": conn})
        location = Path(__file__).with_name("migrations")
        config.set_main_option("script_location", str(location).replace("%", "%%"))
        command.upgrade(config, FORMAT)


def stored_format(conn: Connection) -> str | None:
    if not sa.inspect(conn).has_table("alembic_version"):
        return None
    stored: str | None = conn.scalar(sa.text("SELECT version_num FROM alembic_version"))
    if stored and stored > FORMAT:
        raise BadSettings(
            f"The database has format {stored}, from a newer release; this one reads up to "
            f"{FORMAT}. Upgrade facetry."
        )
    return stored
