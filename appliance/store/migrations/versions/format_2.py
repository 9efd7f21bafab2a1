"""Format 2: one record of revocations, and an edition for each hand's template."""

from collections.abc import Iterable, Iterator

import sqlalchemy as sa
from alembic import op

from appliance.access.revocation import Loss, Revocation
from appliance.store.batches import execute_each
from appliance.store.errors import RefusedError
from appliance.store.revocations import format_1

revision = "2"
down_revision = "1"

_FOLDED_IN = ("erasures", "local_suspensions", "site_outbox")


def upgrade() -> None:
    revocations = op.create_table(
        "revocations",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("item", sa.Text()),
        sa.Column("day", sa.Date()),
        sa.Column("uses", sa.Integer()),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("door", sa.Text()),
        sa.Column("lifted", sa.Boolean(), nullable=False),
        sa.Column("proof", sa.Text()),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("at_site", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.create_index("ix_revocations_subject", "revocations", ["subject"])
    op.create_index("ix_revocations_revision", "revocations", ["revision"])
    for name, column, condition in (
        ("ix_revocations_door", "door", sa.text("door IS NOT NULL")),
        ("ix_revocations_unsent", "at_site", None),
    ):
        where = {"sqlite_where": condition, "postgresql_where": condition}
        op.create_index(name, "revocations", [column], **where)  # type: ignore[arg-type]
    op.add_column("hands", sa.Column("edition", sa.Integer(), nullable=False, server_default="1"))
    _index_hands("edition")

    db = op.get_bind()
    rows = (r._asdict() | {"kind": str(r.kind), "revision": 1} for r in _revocations(db))
    execute_each(db, revocations.insert(), rows)
    op.execute("DELETE FROM site_outbox WHERE kind <> 'enrolled'")
    op.drop_table("erasures")
    op.drop_table("local_suspensions")


def _revocations(db: sa.Connection) -> Iterator[Revocation]:
    own = {row.name: row.value for row in db.exec_driver_sql("SELECT * FROM device")}
    in_site = db.scalar(sa.text("SELECT count(*) FROM secrets WHERE name = 'site'"))
    if not in_site:
        barred = "SELECT person_key FROM local_suspensions"
        op.execute(f"UPDATE people SET suspended = true WHERE key IN ({barred})")
    for table in _FOLDED_IN if in_site else ["erasures"]:
        for row in db.exec_driver_sql(f"SELECT * FROM {table}").mappings().all():
            if revocation := format_1.from_row(table, dict(row), own.get("door")):
                yield revocation
    if db.dialect.name != "sqlite":
        yield from format_1.implied_at_a_server(db)
    elif own:  # A new database has no origin yet.
        last_seqs = {row.origin: row.last_seq for row in db.exec_driver_sql("SELECT * FROM chains")}
        implied = format_1.implied_in_a_site if in_site else format_1.implied
        origin = own["origin"]
        yield from implied(db, origin, last_seqs.get(origin, 0), {origin, *last_seqs})


def downgrade() -> None:
    """Only for a door. Its rows already show every revocation, but for those that hold here
    alone."""
    db = op.get_bind()
    here = "FROM revocations WHERE door IS NOT NULL AND NOT lifted"
    _check_kinds(db.scalars(sa.text(f"SELECT DISTINCT kind {here}")))
    op.create_table(
        "erasures",
        sa.Column("person_key", sa.Text(), primary_key=True),
        sa.Column("erased_at", sa.BigInteger(), nullable=False),
        sa.Column("proof", sa.Text()),
    )
    op.create_table(
        "local_suspensions",
        sa.Column("person_key", sa.Text(), primary_key=True),
        sa.Column("at", sa.BigInteger(), nullable=False),
    )
    for statement in (
        "INSERT INTO erasures SELECT subject, min(at), max(proof) FROM revocations"
        " WHERE kind = 'erasure' AND NOT lifted GROUP BY subject",
        f"INSERT INTO local_suspensions SELECT subject, min(at) {here}"
        " AND kind = 'suspension' GROUP BY subject",
        "INSERT INTO site_outbox (kind, person_key)"
        f" SELECT CASE kind WHEN 'use' THEN 'used' ELSE 'withdrew' END, subject {here}"
        " AND kind IN ('use', 'withdrawal') AND NOT at_site",
        # Format 1 does not know of being revoked, but admits nobody until it has heard its site.
        "DELETE FROM device WHERE name = 'site_contact_s' AND EXISTS"
        " (SELECT * FROM revocations WHERE kind = 'door' AND item = 'revoked' AND proof IS NULL)",
        "DELETE FROM device WHERE name NOT IN ('origin', 'door', 'site_contact_s')",
    ):
        op.execute(statement)
    op.drop_table("revocations")
    _index_hands()
    op.drop_column("hands", "edition")


def _check_kinds(kinds: Iterable[str]) -> None:
    if others := set(kinds) - {Loss.SUSPENSION, Loss.WITHDRAWAL, Loss.USE}:
        raise RefusedError(
            f"format 1 cannot keep what was taken away at this door alone ({min(others)}); "
            "first run 'site revocations --confirm' or 'revocation undo'"
        )


def _index_hands(*more: str) -> None:
    op.drop_index("ix_hands_owner", "hands")
    op.create_index("ix_hands_owner", "hands", ["person_key", "side", "key", *more])
