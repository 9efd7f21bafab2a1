"""The hash chains that make a changed, removed or reordered event show."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, select

from appliance.store.models import chains, events
from appliance.store.progress import Progress, unwatched

GENESIS = b"veingate audit 1"
FAILED_SUFFIX = "-failed"
"""Failed tries have a chain of their own, so that they are bounded on their own."""
_BATCH = 1000
_FIELDS = [column.name for column in events.c if column.name != "hash"]
_encode = json.JSONEncoder(separators=(",", ":")).encode


def _link(previous: bytes, values: Sequence[Any]) -> bytes:
    return hashlib.sha256(previous + _encode(values).encode()).digest()


def append(db: Connection, origin: str, rows: Sequence[dict[str, Any]]) -> None:
    """Add events, given without their origin, seq and hash."""
    head = db.execute(select(chains).where(chains.c.origin == origin)).first()
    seq, digest = (head.last_seq, head.last_hash) if head else (0, GENESIS)
    linked = []
    for row in rows:
        seq += 1
        event = row | {"origin": origin, "seq": seq}
        digest = event["hash"] = _link(digest, [event[field] for field in _FIELDS])
        linked.append(event)
    db.execute(events.insert(), linked)
    newest = {"last_seq": seq, "last_hash": digest}
    if head:
        db.execute(chains.update().where(chains.c.origin == origin), newest)
    else:
        start = {"origin": origin, "trimmed_seq": 0, "trimmed_hash": GENESIS}
        db.execute(chains.insert(), start | newest)


def trim(db: Connection, chain: Row[Any], keep: int, young_us: range, at_most: int) -> int:
    """Remove a chain's oldest events: those beyond `keep`, and those from before `young_us`.

    One that a wrong clock stamped after `young_us` goes with the next old one.
    """
    own = events.c.origin == chain.origin
    telling = (events.c.at_us < young_us.stop) | (events.c.seq <= chain.last_seq - keep)
    oldest = select(events.c.seq, events.c.at_us, events.c.hash).where(own, telling)
    last_removed = None
    with db.execute(oldest.order_by(events.c.seq).limit(at_most)) as candidates:
        for event in candidates:
            if event.seq > chain.last_seq - keep and event.at_us >= young_us.start:
                break
            last_removed = event
    if last_removed is None:
        return 0
    anchor = {"trimmed_seq": last_removed.seq, "trimmed_hash": last_removed.hash}
    db.execute(chains.update().where(chains.c.origin == chain.origin), anchor)
    return db.execute(events.delete().where(own, events.c.seq <= last_removed.seq)).rowcount


@dataclass(frozen=True)
class ChainReport:
    origin: str
    events: int
    last_seq: int
    last_hash: str
    fault: str | None


def verify(db: Connection, progress: Progress = unwatched) -> Iterator[ChainReport]:
    heads = {row.origin: row for row in db.execute(select(chains))}
    for origin in sorted(heads.keys() | set(db.scalars(select(events.c.origin).distinct()))):
        yield _verify_one(db, origin, heads.get(origin), progress)


def _verify_one(
    db: Connection, origin: str, head: Row[Any] | None, progress: Progress
) -> ChainReport:
    seq, digest = (head.trimmed_seq, head.trimmed_hash) if head else (0, GENESIS)
    count, fault = 0, None
    query = select(events).where(events.c.origin == origin).order_by(events.c.seq)
    with db.execute(query.execution_options(yield_per=_BATCH)) as rows:
        for *values, stored_hash in rows:
            if values[1] != seq + 1:
                fault = f"event {seq + 1} is missing"
            elif _link(digest, values) != stored_hash:
                fault = f"event {seq + 1} was changed"
            if fault:
                break
            seq, digest, count = seq + 1, stored_hash, count + 1
            if count % _BATCH == 0:
                progress(_BATCH)
    if not fault and head and (seq, digest) != (head.last_seq, head.last_hash):
        fault = f"the events after {seq} are missing or were replaced"
    return ChainReport(origin, count, seq, digest.hex(), fault)
