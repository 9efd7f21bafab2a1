"""The tables, the same on SQLite and PostgreSQL. Times are seconds since 1970 unless named."""

import secrets
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    func,
    text,
)

DEFAULT_GROUP = "members"

metadata = MetaData()


def new_key() -> str:
    """A key that no other door will make."""
    return secrets.token_hex(10)


def _owner(**options: Any) -> Column[str]:
    owner = ForeignKey("people.key", ondelete="CASCADE")
    return Column("person_key", Text, owner, nullable=False, **options)


def _group(**options: Any) -> Column[str]:
    group = ForeignKey("groups.name", ondelete="CASCADE")
    return Column("group_name", Text, group, nullable=False, index=True, **options)


def _only_with(column: str) -> dict[str, Any]:
    filled = text(f"{column} IS NOT NULL")
    return {"sqlite_where": filled, "postgresql_where": filled}


# What every door of a site shares.

people = Table(
    "people",
    metadata,
    Column("key", Text, primary_key=True),
    Column("id", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("number", Text, nullable=False, unique=True),
    Column("card", Text, unique=True),
    Column("suspended", Boolean, nullable=False, default=False),
    Column("valid_from", Date),
    Column("valid_until", Date),
    Column("visit_starts_at", BigInteger),
    Column("visit_ends_at", BigInteger),
    Column("uses_left", Integer),
    Column("pin_hash", Text),
    Column("added_at", BigInteger, nullable=False),
)
Index("ix_people_folded_id", func.lower(people.c.id), unique=True)

groups = Table("groups", metadata, Column("name", Text, primary_key=True))

memberships = Table("memberships", metadata, _owner(primary_key=True), _group(primary_key=True))

hands = Table(
    "hands",
    metadata,
    Column("key", Text, primary_key=True),
    _owner(),
    Column("side", Text, nullable=False),
    Column("enrolled_at", BigInteger, nullable=False),
    Column("template", LargeBinary, nullable=False),
    # Raised by whatever rewrites the template, so that every copy of it is renewed.
    Column("edition", Integer, nullable=False, server_default="1"),
    # Covers every question about hands, so that none reads the pages full of templates.
    Index("ix_hands_owner", "person_key", "side", "key", "edition"),
)

consents = Table(
    "consents",
    metadata,
    Column("key", Text, primary_key=True),
    _owner(index=True),
    Column("at", BigInteger, nullable=False),
    Column("answer", Text, nullable=False),
    Column("notice_version", Text),
)

enrolment_codes = Table(
    "enrolment_codes",
    metadata,
    Column("key", Text, primary_key=True),
    _owner(unique=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("expires_at", BigInteger, nullable=False),
    Column("used_at", BigInteger),
)

# The columns up to `proof` are those of a `Revocation`.
revocations = Table(
    "revocations",
    metadata,
    Column("key", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False, index=True),
    Column("item", Text),
    Column("day", Date),
    Column("uses", Integer),
    Column("at", BigInteger, nullable=False),
    Column("door", Text),
    Column("lifted", Boolean, nullable=False),
    Column("proof", Text),
    # Counts this database's changes to the record.
    Column("revision", BigInteger, nullable=False, index=True),
    # On a door: whether its site's server is known to have it.
    Column("at_site", Boolean, nullable=False, server_default=false()),
    Index("ix_revocations_door", "door", **_only_with("door")),
    Index("ix_revocations_unsent", "at_site"),
)

rules = Table(
    "rules",
    metadata,
    Column("key", Text, primary_key=True),
    _group(),
    Column("door", Text),
    Column("schedule", Text, nullable=False),
    Column("factors", Text, nullable=False),
    Column("on_holidays", Boolean, nullable=False),
    Column("valid_from", Date),
    Column("valid_until", Date),
)

holidays = Table(
    "holidays",
    metadata,
    Column("day", Date, primary_key=True),
    Column("name", Text, nullable=False),
)

options = Table(
    "options",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

# The audit log. Each origin is one writer's hash chain.

events = Table(
    "events",
    metadata,
    Column("origin", Text, primary_key=True),
    Column("seq", BigInteger, primary_key=True, autoincrement=False),
    Column("at_us", BigInteger, nullable=False, index=True),
    Column("door", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("person_key", Text),
    Column("actor", Text),
    Column("detail", Text, nullable=False),
    Column("score", Float),
    Column("flags", Text),
    Column("hash", LargeBinary, nullable=False),
    Index("ix_events_kind", "kind", "at_us"),
    Index("ix_events_person_key", "person_key", "at_us", **_only_with("person_key")),
    Index("ix_events_actor", "actor", "at_us", **_only_with("actor")),
    Index("ix_events_flags", "at_us", **_only_with("flags")),
)

chains = Table(
    "chains",
    metadata,
    Column("origin", Text, primary_key=True),
    # The last event that retention removed, and the newest one.
    Column("trimmed_seq", BigInteger, nullable=False),
    Column("trimmed_hash", LargeBinary, nullable=False),
    Column("last_seq", BigInteger, nullable=False),
    Column("last_hash", LargeBinary, nullable=False),
)

# What one device keeps to itself.

device = Table(
    "device",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

device_secrets = Table(
    "secrets",
    metadata,
    Column("name", Text, primary_key=True),
    Column("sealed", LargeBinary, nullable=False),
)

throttles = Table(
    "throttles",
    metadata,
    Column("key", Text, primary_key=True),
    Column("failures", Integer, nullable=False),
)

hand_scores = Table(
    "hand_scores",
    metadata,
    Column("hand_key", Text, primary_key=True),
    Column("matches", Integer, nullable=False),
    Column("first_score", Float, nullable=False),
    Column("recent_score", Float, nullable=False),
)

site_outbox = Table(
    "site_outbox",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("person_key", Text, nullable=False),
    Column("ref", Text),
    sqlite_autoincrement=True,
)

site_revisions = Table(
    "site_revisions",
    metadata,
    Column("person_key", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
)
