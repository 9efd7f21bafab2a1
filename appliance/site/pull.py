"""Fetch what has changed at the site, from one snapshot, without touching the door's copy."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Table, select

from appliance.site.errors import SiteError
from appliance.site.extras import needs_extra
from appliance.site.ports import Say
from appliance.site.server import Connection
from appliance.site.spool import Spool
from appliance.store import models
from appliance.store.batches import batches
from appliance.store.migrate import SCHEMA_VERSION
from appliance.store.store import Store

with needs_extra("site"):
    from psycopg.rows import dict_row, namedtuple_row

POLICY_TABLES = (models.groups, models.rules, models.holidays, models.options)
PERSON_PARTS = (models.memberships, models.consents, models.enrolment_codes)
# With two templates each, a page is 6 MB.
PEOPLE_AT_ONCE = 200

Rows = list[dict[str, Any]]
Page = dict[str, Rows]
"""Some people's rows by table. A template is None if the door holds it, and else still sealed."""


class Head(NamedTuple):
    """How far the site has got."""

    epoch: int
    revision: int
    policy_revision: int


@dataclass
class Update:
    """Everything needed to bring the copy to `head`."""

    head: Head
    pages: Spool[Page]
    """The people in `revisions`. A first sync has too many for memory."""
    policy: dict[Table, Rows] = field(default_factory=dict)
    """The whole of each policy table, if one changed."""
    revisions: dict[str, int] = field(default_factory=dict)
    """The people who are new or changed."""
    older: set[str] = field(default_factory=set)
    """Those of them who have gone back in time, because the server was restored."""
    dropped: set[str] = field(default_factory=set)
    tombstones: Rows = field(default_factory=list)
    forgotten: Rows = field(default_factory=list)
    """Erasures that the door has proof of and the server lacks."""


def read_head(site: Connection) -> Head:
    ((version, *head),) = site.execute("SELECT * FROM door.head()")
    if version != SCHEMA_VERSION:
        raise SiteError(f"the site has format {version} and this door {SCHEMA_VERSION}; update it")
    return Head(*head)


def fetch(
    site: Connection, store: Store, last: Head | None, spool: Spool[Page], say: Say
) -> Update:
    """With no `last`, compare every person's revision."""
    with site.transaction():
        site.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        update = Update(read_head(site), spool)
        if last and (last.epoch != update.head.epoch or last.revision > update.head.revision):
            last = None
        if last is None or last.policy_revision != update.head.policy_revision:
            for table in POLICY_TABLES:
                update.policy[table] = _select(site, f"SELECT * FROM {table.name}")
        _compare(site, store, update, since=last.revision if last else None)
        # Else the planner scans a whole table for each page, and more so after an import.
        site.execute("SET LOCAL enable_seqscan = off")
        for number, keys in enumerate(batches(update.revisions, PEOPLE_AT_ONCE)):
            say(f"{number * PEOPLE_AT_ONCE:,} of {len(update.revisions):,} people fetched")
            spool.add(_fetch_people(site, store, keys))
    return update


def _compare(site: Connection, store: Store, update: Update, since: int | None) -> None:
    cursor = site.cursor(row_factory=namedtuple_row)
    changes: list[Any] = cursor.execute("SELECT * FROM door.changes(%s)", [since or -1]).fetchall()
    keys = None if since is None else [change.person_key for change in changes]
    held = {row.key for row in local_rows(store, models.people.c.key, keys)}
    known = dict(local_rows(store, models.site_revisions.c.person_key, keys, "revision"))
    erased = local_rows(store, models.erasures.c.person_key, keys, "erased_at", "proof")
    tombstones = {row.person_key: row._asdict() for row in erased}

    mine = set()
    for change in changes:
        key = change.person_key
        if change.proof:
            if tombstones.pop(key, {}).get("proof") != change.proof:
                update.tombstones.append(
                    {c.name: getattr(change, c.name) for c in models.erasures.c}
                )
        elif change.mine and key not in tombstones:
            mine.add(key)
            if key not in held or known.get(key) != change.revision:
                update.revisions[key] = change.revision
            if known.get(key, 0) > change.revision:
                update.older.add(key)
    update.dropped = held - mine
    update.forgotten = [row for row in tombstones.values() if row["proof"]]


def _fetch_people(site: Connection, store: Store, keys: list[str]) -> Page:
    page = {models.people.name: _select(site, "SELECT * FROM people WHERE key = ANY(%s)", keys)}
    theirs = "WHERE person_key = ANY(%s)"
    for table in PERSON_PARTS:
        page[table.name] = _select(site, f"SELECT * FROM {table.name} {theirs}", keys)
    held = [row.key for row in local_rows(store, models.hands.c.person_key, keys, "key")]
    columns = ", ".join(column.name for column in models.hands.c if column.name != "template")
    columns += ", CASE WHEN key <> ALL(%s) THEN template END AS template"
    page[models.hands.name] = _select(site, f"SELECT {columns} FROM hands {theirs}", held, keys)
    return page


def _select(site: Connection, query: str, *parameters: object) -> Rows:
    cursor = site.cursor(row_factory=dict_row, binary=True)
    # A plan that was made for a new site's empty tables would not suit them after an import.
    return cursor.execute(query, parameters, prepare=False).fetchall()


def local_rows(store: Store, key: Any, among: Iterable[str] | None, *more: str) -> list[Any]:
    """`key` and more columns of its table, for the given keys or, with None, for all."""
    query = select(key, *(key.table.c[name] for name in more))
    with store.database.reading() as db:
        if among is None:
            return list(db.execute(query))
        return [row for keys in batches(among) for row in db.execute(query.where(key.in_(keys)))]
