"""Write a fetched update into the door's copy. The caller holds one transaction around it."""

import logging
from collections.abc import Iterable
from functools import cache
from typing import Any

from sqlalchemy import Connection, Table, bindparam, select
from sqlalchemy.dialects.sqlite import Insert, insert

from appliance.site import revocations
from appliance.site.ports import Say
from appliance.site.pull import PERSON_PARTS, POLICY_TABLES, Page, Rows, Update, local_rows
from appliance.store import models
from appliance.store.audit import Entry, Kind
from appliance.store.batches import batches, execute_each
from appliance.store.cipher import Cipher, SealError
from appliance.store.device import DeviceStore
from appliance.store.hands import template_context
from appliance.store.lasting_faults import SITE_WENT_BACK
from appliance.store.models import hands, people
from appliance.store.own_values import LAST_HEAD
from appliance.store.store import Store

log = logging.getLogger(__name__)


def apply(store: DeviceStore, update: Update, site_cipher: Cipher, say: Say) -> None:
    with store.database.writing() as db:
        new = revocations.take_in(store, update.revocations)
        _check_not_behind(store, update)
        if update.policy:
            _replace_policy(db, update.policy)
        if update.dropped:
            _delete(db, people.c.key, update.dropped)
            store.hands.removed()
        _delete(db, models.site_revisions.c.person_key, update.dropped)
        # People may have swapped IDs, numbers or cards, which are unique. No real one has a space.
        placeholder = " " + people.c.key
        vacate = people.update().where(people.c.key == bindparam("whose"))
        vacate = vacate.values(id=placeholder, number=placeholder, card=None)
        execute_each(db, vacate, ({"whose": key} for key in update.revisions))
        # What was saved here since the last push stays, until the server has heard of it.
        unsent = set(db.scalars(select(models.site_outbox.c.person_key)))
        saved = 0
        for page in update.pages:
            say(f"{saved:,} of {len(update.revisions):,} people saved")
            keys = {row["key"] for row in page[people.name]}
            _replace_people(db, store, page, keys, keys & unsent)
            _replace_hands(db, store, page, keys - unsent, site_cipher)
            saved += len(keys)
        revisions = ({"person_key": key, "revision": r} for key, r in update.revisions.items())
        _upsert(db, models.site_revisions, revisions)
        if revocations.narrow(store, update.revisions, unsent, new):
            undone = "part of an enrolment made here is undone; the site took it away meanwhile"
            store.audit.record(Entry(Kind.FAULT, undone))


def _check_not_behind(store: DeviceStore, update: Update) -> None:
    head = update.head
    behind = update.older
    if update.since is None:
        behind |= revocations.note_forgotten(store, update.revocations)
    if last := store.own.get(LAST_HEAD):
        epoch, revision = map(int, last.split())
        behind |= head.revision < revision or (head.epoch != epoch and head.revision != revision)
    store.own.set(LAST_HEAD, f"{head.epoch} {head.revision}")
    if behind:
        store.lasting_faults.report(
            SITE_WENT_BACK,
            "the site's server was restored, and may have lost changes; access that was taken away "
            "stays away, but repeat what was added or enrolled since its backup",
        )


def _replace_policy(db: Connection, policy: dict[Table, Rows]) -> None:
    # Deleting a group that stays would take its memberships with it.
    names = {row["name"] for row in policy[models.groups]}
    present = set(db.scalars(select(models.groups.c.name)))
    _delete(db, models.groups.c.name, present - names)
    execute_each(db, models.groups.insert(), ({"name": name} for name in names - present))
    for table in POLICY_TABLES:
        if table is not models.groups:
            db.execute(table.delete())
            execute_each(db, table.insert(), policy[table])


def _replace_people(
    db: Connection, store: Store, page: Page, keys: set[str], unsent: set[str]
) -> None:
    ours = local_rows(store, people.c.key, unsent, "pin_hash")
    kept = {row.key: row._asdict() for row in ours}
    _upsert(db, people, [row | kept.get(row["key"], {}) for row in page[people.name]])
    # A group may have been removed at this door alone.
    groups, memberships = set(db.scalars(select(models.groups.c.name))), models.memberships.name
    page[memberships] = [row for row in page[memberships] if row["group_name"] in groups]
    for table in PERSON_PARTS:
        whose = keys - unsent if table is models.consents else keys
        _delete(db, table.c.person_key, whose)
        execute_each(db, table.insert(), (r for r in page[table.name] if r["person_key"] in whose))


def _replace_hands(
    db: Connection, store: Store, page: Page, whose: set[str], site_cipher: Cipher
) -> None:
    theirs = {row["key"]: row for row in page[hands.name] if row["person_key"] in whose}
    held = local_rows(store, hands.c.person_key, whose, "key")
    same = {key for key, hand in theirs.items() if hand["template"] is None}
    if gone := {row.key for row in held} - same:
        _delete(db, hands.c.key, gone)
        store.hands.removed()
    new = []
    for key, hand in theirs.items():
        if hand["template"] is None:
            continue
        context = template_context(key, hand["person_key"])
        try:
            template = site_cipher.open(hand["template"], context)
        except SealError as error:
            log.error("left out a hand from the site: %s", error)
            continue
        new.append(hand | {"template": store.keyring.cipher.seal(template, context)})
        store.hands.changed()
    execute_each(db, hands.insert(), new)


def _delete(db: Connection, column: Any, values: Iterable[str]) -> None:
    for batch in batches(values):
        db.execute(column.table.delete().where(column.in_(batch)))


def _upsert(db: Connection, table: Table, rows: Iterable[dict[str, Any]]) -> None:
    execute_each(db, _upsert_into(table), rows)


@cache
def _upsert_into(table: Table) -> Insert:
    statement = insert(table)
    newer = {c.name: statement.excluded[c.name] for c in table.c if not c.primary_key}
    return statement.on_conflict_do_update(index_elements=table.primary_key, set_=newer)
