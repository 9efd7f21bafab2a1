"""Fetch what has changed at the site, from one snapshot, without touching the door's copy."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Table, select

from appliance.access.revocation import Loss, Revocation
from appliance.site.errors import SiteError
from appliance.site.extras import needs_extra
from appliance.site.ports import Say
from appliance.site.revocations import erased_here
from appliance.site.server import Connection
from appliance.site.spool import Spool
from appliance.store import models
from appliance.store.batches import batches
from appliance.store.migrate import FORMATS
from appliance.store.store import Store

with needs_extra("site"):
    from psycopg.rows import dict_row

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
    outdated: bool
    """Whether the server has format 1, which keeps no record of revocations."""

    def follows(self, earlier: "Head") -> bool:
        same_server = (self.epoch, self.outdated) == (earlier.epoch, earlier.outdated)
        return same_server and self.revision >= earlier.revision


@dataclass
class Update:
    """Everything needed to bring the copy to `head`."""

    head: Head
    pages: Spool[Page]
    """The people in `revisions`. A first sync has too many for memory."""
    since: int | None
    """The revision that this builds on; None if everything was compared."""
    revocations: list[Revocation] = field(default_factory=list)
    policy: dict[Table, Rows] = field(default_factory=dict)
    """The whole of each policy table, if one changed."""
    revisions: dict[str, int] = field(default_factory=dict)
    """The people who are new or changed."""
    older: bool = False
    """Whether any of them has gone back in time, because the server was restored."""
    dropped: set[str] = field(default_factory=set)


def read_head(site: Connection) -> Head:
    query = "SELECT *, to_regproc('door.revocations') IS NULL FROM door.head()"
    ((oldest_served, *head),) = site.execute(query)
    if oldest_served not in FORMATS:
        raise SiteError(
            f"the site needs doors of format {oldest_served} or newer; upgrade this one"
        )
    return Head(*head)


def fetch(
    site: Connection, store: Store, last: Head | None, spool: Spool[Page], say: Say
) -> Update:
    """With no `last`, compare every person's revision."""
    with site.transaction():
        site.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        head = read_head(site)
        if last and not head.follows(last):
            last = None
        update = Update(head, spool, last.revision if last else None)
        update.revocations = fetch_revocations(site, head, update.since)
        if last is None or last.policy_revision != head.policy_revision:
            for table in POLICY_TABLES:
                update.policy[table] = _select(site, f"SELECT * FROM {table.name}")
        _compare(site, store, update)
        # Else the planner scans a whole table for each page, and more so after an import.
        site.execute("SET LOCAL enable_seqscan = off")
        for number, keys in enumerate(batches(update.revisions, PEOPLE_AT_ONCE)):
            say(f"{number * PEOPLE_AT_ONCE:,} of {len(update.revisions):,} people fetched")
            spool.add(_fetch_people(site, store, head, keys))
    return update


def fetch_revocations(site: Connection, head: Head, since: int | None) -> list[Revocation]:
    if head.outdated:
        return []
    query = f"SELECT {', '.join(Revocation._fields)} FROM door.revocations(%s)"
    return [Revocation(Loss(kind), *rest) for kind, *rest in site.execute(query, [since or -1])]


def _compare(site: Connection, store: Store, update: Update) -> None:
    query = "SELECT person_key, revision, mine FROM door.changes(%s)"
    changes = site.execute(query, [update.since or -1]).fetchall()
    keys = None if update.since is None else [key for key, *_ in changes]
    held = {row.key for row in local_rows(store, models.people.c.key, keys)}
    known = dict(local_rows(store, models.site_revisions.c.person_key, keys, "revision"))
    erased = erased_here(store)
    mine = {key: revision for key, revision, is_mine in changes if is_mine and key not in erased}
    update.revisions = {k: r for k, r in mine.items() if k not in held or known.get(k) != r}
    update.older = any(known.get(key, 0) > revision for key, revision, _ in changes)
    update.dropped = held - mine.keys()


def _fetch_people(site: Connection, store: Store, head: Head, keys: list[str]) -> Page:
    page = {models.people.name: _select(site, "SELECT * FROM people WHERE key = ANY(%s)", keys)}
    theirs = "WHERE person_key = ANY(%s)"
    for table in PERSON_PARTS:
        page[table.name] = _select(site, f"SELECT * FROM {table.name} {theirs}", keys)
    ours = local_rows(store, models.hands.c.person_key, keys, "key", "edition")
    held = [f"{row.key} {row.edition}" for row in ours]
    edition = "1" if head.outdated else "edition"
    columns = f"key, person_key, side, enrolled_at, {edition} AS edition,"
    columns += f" CASE WHEN key || ' ' || {edition} <> ALL(%s) THEN template END AS template"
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
