"""Send the site what happened at this door. Everything here can safely be sent twice."""

import logging
from contextlib import suppress
from typing import Any

from sqlalchemy import Row, func, select

from appliance.site import revocations
from appliance.site.errors import RejectedError
from appliance.site.server import Connection, as_json, explained
from appliance.store import models
from appliance.store.audit import Entry, Kind
from appliance.store.batches import batches
from appliance.store.cipher import Cipher, SealError
from appliance.store.errors import UnwritableError
from appliance.store.hands import template_context
from appliance.store.models import chains, events, site_outbox
from appliance.store.store import Store

EVENTS_AT_ONCE = 1000

log = logging.getLogger(__name__)


def for_site(hand: Any, store: Store, site_cipher: Cipher) -> dict[str, Any]:
    """A row of `hands`, sealed with the site's key in place of the door's."""
    context = template_context(hand.key, hand.person_key)
    template = store.keyring.cipher.open(hand.template, context)
    return hand._asdict() | {"template": site_cipher.seal(template, context)}


def push_changes(site: Connection, store: Store, site_cipher: Cipher) -> bool:
    """Send revocations, then enrolments. Return whether there were any enrolments."""
    # Read first, so that none goes ahead of a revocation that was made before it.
    with store.database.reading() as db:
        notes = db.execute(select(site_outbox).order_by(site_outbox.c.id)).all()
    _push_revocations(site, store)
    # A full disk must not keep the door from hearing of revocations.
    with suppress(UnwritableError):
        for note in notes:
            _push_enrolment(site, store, site_cipher, note)
    return bool(notes)


def _push_revocations(site: Connection, store: Store) -> None:
    for batch in batches(revocations.unsent(store)):
        rows = as_json(revocation._asdict() for revocation in batch)
        taken = {key for (key,) in site.execute("SELECT door.revoke(%s)", [rows])}
        with suppress(UnwritableError), store.database.writing():
            revocations.mark(store, (r for r in batch if r.door or r.key in taken), at_site=True)
            of_another_site = (r for r in batch if not (r.door or r.key in taken))
            store.revocations.amend(r._replace(proof=None) for r in of_another_site)


def _push_enrolment(site: Connection, store: Store, site_cipher: Cipher, note: Row[Any]) -> None:
    try:
        with explained():
            left_out = _send(site, store, site_cipher, note)
        cause = left_out and f"the site took away meanwhile: {', '.join(left_out)}"
    except (RejectedError, SealError) as error:
        cause = str(error)
    with store.database.writing() as db:
        db.execute(site_outbox.delete().where(site_outbox.c.id == note.id))
        # Whatever the server made of it, its version of the person is fetched afresh.
        revisions = models.site_revisions
        db.execute(revisions.delete().where(revisions.c.person_key == note.person_key))
        if cause:
            undone = f"an enrolment made here is undone; {cause}"
            store.audit.record(Entry(Kind.FAULT, undone, store.people.by_key(note.person_key)))


def _send(site: Connection, store: Store, site_cipher: Cipher, note: Row[Any]) -> list[str]:
    key = note.person_key
    with store.database.reading() as db:
        person = db.execute(select(models.people).where(models.people.c.key == key)).first()
        hands, consents = (
            db.execute(select(table).where(table.c.person_key == key)).all()
            for table in (models.hands, models.consents)
        )
        seen = [r.key for r in store.revocations.where(models.revocations.c.subject == key)]
    if key in store.revocations.waiting_by_subject():
        raise UnwritableError("these rows do not show a revocation yet")
    if person is None:
        return []
    sealed = as_json(for_site(hand, store, site_cipher) for hand in hands)
    answers = as_json(consent._asdict() for consent in consents)
    enrol = "SELECT door.enrol(%s, %s, %s, %s, %s)"
    found = site.execute(enrol, [note.ref, person.pin_hash, sealed, answers, seen])
    return [what for (what,) in found]


class EventFeed:
    """The server says how far it has each chain, so a restored one is filled up again."""

    def __init__(self, site: Connection, store: Store) -> None:
        self._site = site
        self._store = store
        self._sent: dict[str, int] = {}
        self._given_up: set[str] = set()
        query = "SELECT origin, last_seq, last_hash FROM door.chains()"
        for origin, seq, digest in site.execute(query).fetchall():
            self._sent[origin] = seq
            if self._has_forked(origin, seq, digest):
                self._give_up(origin, "the site has other events, from a copy of this SD card")

    def backlog(self) -> int:
        """How many events and other changes are still to send."""
        with self._store.database.reading() as db:
            notes = db.execute(select(func.count()).select_from(site_outbox)).scalar_one()
        notes += len(revocations.unsent(self._store))
        return notes + sum(chain.last_seq - after for chain, after in self._behind())

    def push_some(self) -> bool:
        """Send one batch, so that a backlog never holds up a suspension. Return whether any."""
        for chain, after in self._behind():
            query = select(events).where(events.c.origin == chain.origin, events.c.seq > after)
            with self._store.database.reading() as db:
                batch = db.execute(query.order_by(events.c.seq).limit(EVENTS_AT_ONCE)).all()
            rows = as_json(event._asdict() for event in batch)
            try:
                with explained():
                    self._site.execute(
                        "SELECT door.append_events(%s, %s, %s, %s)",
                        [chain.origin, chain.trimmed_seq, chain.trimmed_hash, rows],
                    )
            except RejectedError as error:
                self._give_up(chain.origin, str(error))
            else:
                self._sent[chain.origin] = batch[-1].seq if batch else chain.last_seq
            return True
        return False

    def _behind(self) -> list[tuple[Row[Any], int]]:
        with self._store.database.reading() as db:
            heads = db.execute(select(chains).where(chains.c.origin.not_in(self._given_up))).all()
        places = [(head, max(self._sent.get(head.origin, 0), head.trimmed_seq)) for head in heads]
        return [(head, after) for head, after in places if head.last_seq > after]

    def _has_forked(self, origin: str, seq: int, digest: bytes) -> bool:
        with self._store.database.reading() as db:
            last_seq = db.scalar(select(chains.c.last_seq).where(chains.c.origin == origin)) or 0
            at_seq = (events.c.origin == origin) & (events.c.seq == seq)
            ours = db.scalar(select(events.c.hash).where(at_seq))
        still_written = origin.startswith(self._store.origin)
        return (still_written and last_seq < seq) or ours not in (None, digest)

    def _give_up(self, origin: str, cause: str) -> None:
        """Leave a chain that cannot be sent in the door's own log, and go on in a new one."""
        self._given_up.add(origin)
        log.warning("the events of chain %s stay on this door: %s", origin, cause)
        if origin.startswith(self._store.origin):
            with self._store.database.writing():
                self._store.own.set("origin", models.new_key())
                self._store.audit.record(Entry(Kind.FAULT, f"a new chain of events: {cause}"))
