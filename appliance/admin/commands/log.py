"""The audit log."""

from dataclasses import asdict
from datetime import UTC, datetime, time
from typing import Any

import click

from appliance.admin.context import Context
from appliance.admin.reply import Reply, counted
from appliance.admin.spreadsheet import send_table
from appliance.admin.table import AUDITOR, Handler, Scope, command
from appliance.admin.times import is_duration, parse_duration_s, parse_moment
from appliance.admin.views import EVENT_COLUMNS, event_row, event_values
from appliance.store import chain
from appliance.store.audit import Kind
from appliance.store.history import EventFilter, all_events, newest_events, waiting_events
from appliance.store.lasting_faults import LOST_CHANGES

MAX_SHOWN = 10_000
_SHOWN_HASH_CHARS = 16


def _filter_options(handler: Handler) -> Handler:
    kinds = click.Choice([str(kind) for kind in Kind], case_sensitive=False)
    for option in (
        click.option("--flagged", is_flag=True, help="Only buffered or doubtfully timed events."),
        click.option("--until", metavar="TIME", help="Up to this time, or to the end of this day."),
        click.option(
            "--since", metavar="TIME", help="From this time or day, or as long ago as 2h."
        ),
        click.option("--door", help="Only at this door."),
        click.option("--admin", metavar="ACCOUNT", help="Only what this admin did."),
        click.option("--kind", type=kinds, metavar="KIND", help=", ".join(Kind) + "."),
        click.option("--person", metavar="ID", help="Only about this person."),
    ):
        handler = option(handler)
    return handler


def _wanted(context: Context, typed: dict[str, Any], now: datetime) -> EventFilter:
    return EventFilter(
        person_key=context.store.people.get(typed["person"]).key if typed["person"] else None,
        kind=typed["kind"],
        actor=typed["admin"] and typed["admin"].lower(),
        door=typed["door"] and typed["door"].lower(),
        since_s=_instant(typed["since"], now, time.min),
        until_s=_instant(typed["until"], now, time.max),
        flagged=typed["flagged"],
    )


def _instant(text: str | None, now: datetime, default: time) -> float | None:
    if not text:
        return None
    if is_duration(text):
        return now.timestamp() - parse_duration_s(text)
    return parse_moment(text, now, default, past=True).timestamp()


@command("log", AUDITOR, Scope.SITE_READ, "log", "log --person 1001 --since 7d --last 100")
@_filter_options
@click.option(
    "--last", "-n", type=click.IntRange(1, MAX_SHOWN), default=50, help="How many; 50 unless told."
)
def log(context: Context, last: int, **typed: Any) -> Reply:
    """Show the newest events, oldest first."""
    store = context.store
    damage = store.database.damage
    now = datetime.fromtimestamp(store.clock.now_s(), UTC) if damage else store.local_time()
    wanted = _wanted(context, typed, now)
    # In this order, an event that is stored meanwhile is seen twice rather than never.
    waiting = waiting_events(store, wanted)
    stored = [] if damage else newest_events(store, wanted, last + 1)
    times = {event.at_us for event in stored}
    found = stored + sorted((e for e in waiting if e.at_us not in times), key=lambda e: e.at_us)
    rows = [event_row(event, now.tzinfo) for event in found[-last:]]
    several_doors = len({row["door"] for row in rows}) > 1
    notes = [] if rows else ["No events."]
    if len(found) > last:
        notes.append("There are earlier events: use --last, --until or 'log export'.")
    if damage:
        notes.append(f"These are only the events that wait, in UTC: {damage}")
    columns = ("time", *["door"] * several_doors, "kind", "person", "what")
    return Reply(rows, "\n".join(notes), list(map(_brief, rows)), columns)


def _brief(row: dict[str, Any]) -> dict[str, Any]:
    extras = [
        row["admin"] and f"by {row['admin']}",
        row["score"] is not None and f"(score {row['score']:.1f})",
        row["flags"] and f"[{row['flags']}]",
    ]
    what = " ".join(part for part in (row["detail"], *extras) if part)
    return row | {"time": row["time"][:19].replace("T", " "), "what": what}


@command(
    "log export", AUDITOR, Scope.SITE_READ, "log export june.csv --since 2030-06-01", audited=True
)
@click.argument("file", default="-")
@_filter_options
def export(context: Context, file: str, **typed: Any) -> Reply:
    """Write events as CSV or xlsx, with each one's place and hash in its chain."""
    now = context.store.local_time()
    wanted, zone = _wanted(context, typed, now), now.tzinfo
    context.record()
    rows = (
        (*event_values(event, zone), event.origin, event.seq, event.hash.hex())
        for event in all_events(context.store.database, wanted)
    )
    return send_table(context, file, (*EVENT_COLUMNS, "chain", "seq", "hash"), rows)


@command("log verify", AUDITOR, Scope.SITE_READ, "log verify")
def verify(context: Context) -> Reply:
    """Check that no event was changed, removed or put in.

    Someone with the SD card can rewrite a whole chain. To catch that, note the last hashes
    elsewhere, and look for them in a later 'log export'.
    """
    with context.store.database.reading() as db:
        reports = list(chain.verify(db, context.progress("events checked")))
    rows = [
        asdict(report) | {"last_hash": report.last_hash[:_SHOWN_HASH_CHARS]} for report in reports
    ]
    faults = [f"{report.origin}: {report.fault}" for report in reports if report.fault]
    if context.is_on_device and (lost := context.device.lasting_faults.all().get(LOST_CHANGES)):
        faults.append(lost)
    events = sum(report.events for report in reports)
    return Reply(
        {"intact": not faults, "events": events, "chains": list(map(asdict, reports))},
        "" if faults else f"The log is intact: {counted(events, 'event')}.",
        rows,
        ("origin", "events", "last_seq", "last_hash"),
        failure=f"the log was tampered with or damaged ({'; '.join(faults)})" if faults else None,
    )
