"""Restoring a backup, all or nothing, without giving back what was taken away since."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import BinaryIO

from sqlalchemy import Connection, Table, select
from sqlalchemy.dialects.sqlite import insert

from appliance.access.revocation import Loss, Revocation
from appliance.store import models
from appliance.store.audit import Entry, Kind
from appliance.store.backup import newer_credentials
from appliance.store.backup.archive import Batch, Header, Rows, read_archive
from appliance.store.backup.envelope import backup_key
from appliance.store.backup.log_merge import LogMerge
from appliance.store.backup.recovery import recover_keys, start_afresh
from appliance.store.batches import execute_each
from appliance.store.cipher import SealError
from appliance.store.device import DeviceStore
from appliance.store.errors import RefusedError
from appliance.store.hands import template_context
from appliance.store.own_values import LAST_HEAD
from appliance.store.progress import Progress, unwatched
from appliance.store.revocations import format_1
from appliance.store.revocations.naming import named
from appliance.store.revocations.record import STANDS
from appliance.store.secrets import SITE, secret_context
from appliance.store.store import Store

# Emptying the first two empties everything that hangs on a person or a group.
_EMPTIED = (models.people, models.groups, models.holidays, models.options, models.site_revisions)
# Spent codes must stay spent, and a door of a site fetches everyone anew.
_NOT_RESTORED = (models.enrolment_codes, models.site_revisions, models.throttles)
# A door that is in a site has its own.
_ONLY_FOR_A_SUCCESSOR = (models.device_secrets, models.site_outbox, models.device)
_CREDENTIALS = (Loss.WITHDRAWAL, Loss.HAND, Loss.PIN, Loss.CARD, Loss.UNLISTED)


@dataclass(frozen=True)
class Restored:
    made_at: int
    people: int
    hands: int
    knows_since: bool
    """Whether this device's record of revocations reaches from the backup to now."""
    held_back: Counter[Loss]
    """How much of the backup each kind of revocation has kept out."""
    rules_held_back: tuple[str, ...]
    given_back: int
    damaged_hands: int
    accounts: tuple[str, ...] = ()


def restore(
    store: DeviceStore,
    file: BinaryIO,
    secret: str,
    progress: Progress = unwatched,
    *,
    give_back: Sequence[str] = (),
) -> Restored:
    """Replace people and rules with the backup's. The log and the revocations are added to.

    `give_back` names the revocations to lift first, as `named` reads them.
    """
    key = backup_key(secret)
    header, batches = read_archive(file, key, progress)
    if store.lacks_keys:
        recover_keys(store, key, [header.keys])
    damaged = bool(store.database.damage)
    was_blank = damaged or not store.people.count()
    if not damaged:
        store.copies.mend()

    def fill(target: Store) -> Restored:
        with target.database.writing() as db:
            filler = _Filler(target, db, header)
            filler.knows_since |= damaged and store.copies.whole
            if was_blank and not target.secrets.has(SITE):
                target.rename_door(header.door)
            restored = filler.fill(batches, give_back)
            target.audit.record(Entry(Kind.SYSTEM, "people and rules restored"))
            target.hands.removed()
        return restored

    restored = start_afresh(store, fill, key) if damaged else fill(store)
    store.hands.unreadable.clear()
    with store.database.sole_writer():
        if store.keyring.keys.backup is None:
            store.keyring.save(replace(store.keyring.keys, backup=key))
    if was_blank:
        added = store.accounts.take_in(header.accounts, store.revoked_accounts())
        restored = replace(restored, accounts=tuple(added))
    return restored


class _Filler:
    def __init__(self, store: Store, db: Connection, header: Header) -> None:
        self._store = store
        self._db = db
        self._header = header
        self._log = LogMerge(db, store.origin)
        self.knows_since = header.origin in self._log.heads
        left_site = header.format == "1" and store.revocations.standing(Loss.DOOR, header.origin)
        self._is_successor = not (left_site or store.secrets.has(SITE))
        self._heeded: set[str] = set()
        """The revocations that the backup's rows have taken account of."""
        self._news_of: set[str] = set()
        """The people of whose credentials the backup knows more than this device."""
        self._damaged_hands = 0

    def fill(self, batches: Iterator[Batch], give_back: Sequence[str]) -> Restored:
        db, record = self._db, self._store.revocations
        rest = self._after_revocations(batches)
        unsent = set(db.scalars(select(models.site_outbox.c.person_key)))
        replaced = {r.subject for r in self._unheeded() if r.kind in _CREDENTIALS}
        newer_credentials.put_by(db, replaced | unsent)
        for table in _EMPTIED:
            db.execute(table.delete())
        for table, rows in rest:
            self._load(table, rows)
        origin, last_seqs = self._header.origin, self._log.last_seqs
        if self._header.format == "1" and not self._store.secrets.has(SITE):
            self._learn(list(format_1.implied(db, origin, last_seqs.get(origin, 0), last_seqs)))

        given_back = sum(map(self._give_back, give_back))
        rules = set(db.scalars(select(models.rules.c.key)))
        unheeded = [r for r in self._unheeded() if not format_1.is_reached(r, last_seqs)]
        held_back = record.enforce(unheeded)
        lists = [r for r in unheeded if r.kind is Loss.UNLISTED]
        held_back.update(format_1.drop_unlisted(db, lists, last_seqs, map(str.lower, give_back)))
        # An enrolment that the site has yet to hear of is newer than any backup.
        theirs = models.hands.c.person_key.in_(unsent)
        db.execute(models.hands.delete().where(theirs))
        db.execute(
            models.people.update().where(models.people.c.key.in_(unsent)), {"pin_hash": None}
        )
        newer_credentials.put_back(db, but_for=self._news_of)
        return Restored(
            made_at=self._header.made_at,
            people=self._store.people.count(),
            hands=len(self._store.hands.ids()),
            knows_since=self.knows_since,
            held_back=+held_back,
            rules_held_back=tuple(sorted(rules - set(db.scalars(select(models.rules.c.key))))),
            given_back=given_back,
            damaged_hands=self._damaged_hands,
        )

    def _after_revocations(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """They come first, so that only the credentials that they replaced need be put by."""
        for table, rows in batches:
            if table is not models.revocations:
                return chain([(table, rows)], batches)
            self._load(table, rows)
        return iter(())

    def _unheeded(self) -> list[Revocation]:
        return [r for r in self._store.revocations.where(STANDS) if r.key not in self._heeded]

    def _give_back(self, name: str) -> int:
        if self._store.secrets.has(SITE):
            raise RefusedError(
                "a site's door gives nothing back from its backup; use the site's own commands, "
                "or 'revocation undo'"
            )
        if self._header.format == "1" and ":" in name:
            raise RefusedError("this backup is of format 1, so give the name without a kind")
        found = [r for r in named(self._store, name) if r.key not in self._heeded]
        self._store.revocations.lift_exactly(found)
        # A rule or group that went under format 1 has no revocation of its own.
        policy = self._store.policy
        if not (found or name.lower() in {*policy.groups(), *(r.key for r in policy.rules())}):
            raise RefusedError(f"nothing was taken from {name!r} since the backup")
        return len(found)

    def _learn(self, offered: list[Revocation]) -> None:
        record = self._store.revocations
        self._news_of |= {r.subject for r in record.learn(offered) if r.kind in _CREDENTIALS[:-1]}
        record.lift_exactly(r for r in offered if r.lifted)
        # A door's own suspension is not in the rows.
        self._heeded |= {r.key for r in offered if not (r.door and r.kind is Loss.SUSPENSION)}

    def _load(self, table: Table, rows: Rows) -> None:
        if table is models.device_secrets and self._header.format == "1":
            # People whom a site's door dropped under format 1 have left no trace on it.
            self.knows_since &= all(row["name"] != SITE for row in rows)
        if table in _NOT_RESTORED or (table in _ONLY_FOR_A_SUCCESSOR and not self._is_successor):
            return
        if table is models.revocations:
            fields = Revocation._fields[1:]
            self._learn([Revocation(Loss(row["kind"]), *map(row.get, fields)) for row in rows])  # type: ignore[arg-type]
        elif table is models.chains:
            self._log.add_chains(rows)
        elif table is models.events:
            self._log.add_events(rows)
        elif table is models.hands:
            execute_each(self._db, table.insert(), self._resealed_hands(rows))
        elif table in _EMPTIED or table.foreign_keys:
            execute_each(self._db, table.insert(), rows)
        else:
            if table is models.device:
                # Without it, the door could not tell that its server has gone back as well.
                rows = [row for row in rows if row["name"] == LAST_HEAD]
            if table is models.device_secrets:
                for row in rows:
                    row["sealed"] = self._resealed(row["sealed"], secret_context(row["name"]))
            # Where the device has a row of its own, that one is the newer.
            execute_each(self._db, insert(table).on_conflict_do_nothing(), rows)

    def _resealed_hands(self, rows: Rows) -> Iterator[dict[str, object]]:
        for row in rows:
            try:
                context = template_context(row["key"], row["person_key"])
                yield row | {"template": self._resealed(row["template"], context)}
            except SealError:
                self._damaged_hands += 1

    def _resealed(self, sealed: bytes, context: str) -> bytes:
        return self._store.keyring.cipher.seal(self._header.cipher.open(sealed, context), context)
