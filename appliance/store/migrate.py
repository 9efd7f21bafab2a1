"""Brings a database to the current format, or back to an earlier one, in one transaction."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from appliance.store.database import Database
from appliance.store.errors import DamagedError, NewerFormatError

FORMATS = ("1", "2")
SCHEMA_VERSION = FORMATS[-1]


def migrate(database: Database, *, create: bool = False) -> None:
    """Without `create`, a database that has no schema is damage, not a blank to fill."""
    with database.reading() as db:
        version = stored_format(db)
    if version == SCHEMA_VERSION:
        return
    if version is None and not create:
        raise DamagedError("the database has lost its tables")
    with database.writing() as db:
        upgrade(db)


def upgrade(connection: Connection, to: str = SCHEMA_VERSION) -> None:
    """Run the migrations inside the caller's transaction."""
    _run("upgrade", connection, to)


def downgrade(connection: Connection, to: str) -> None:
    _run("downgrade", connection, to)


def stored_format(db: Connection) -> str | None:
    if not inspect(db).has_table("alembic_version"):
        return None
    return db.scalar(text("SELECT version_num FROM alembic_version"))


def _run(direction: str, connection: Connection, to: str) -> None:
    if (found := stored_format(connection)) not in (None, *FORMATS):
        raise NewerFormatError(
            f"the database has format {found}, from a newer release; install that release again"
        )
    # Alembic takes longer to import than a normal start takes.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    folder = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    getattr(command, direction)(config, to)
