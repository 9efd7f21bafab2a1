"""`import` and `export` of people."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import click

from appliance.access.person import Person
from appliance.admin import roster
from appliance.admin.context import Context
from appliance.admin.errors import CommandError
from appliance.admin.reply import Reply, counted, spell
from appliance.admin.spreadsheet import send_table
from appliance.admin.table import ANY_ADMIN, ENROLLER, Scope, command
from appliance.store.accounts import Role
from appliance.store.people import check_room
from appliance.store.policy import check_group_count
from appliance.tables import MAX_BYTES, Row, read_table

MAX_ERRORS_SHOWN = 100
MAX_CHANGES_SHOWN = 20_000
MAX_IDS_SHOWN = 20
_SLOW_TO_OPEN_BYTES = 2**20
_DIFF_COLUMNS = ("change", "id", "detail")


@command(
    "import", ENROLLER, Scope.SITE_WRITE, "import staff.xlsx", "import staff.csv --yes", talks=True
)
@click.argument("file")
@click.option("--yes", is_flag=True, help="Make the changes; without it they are only shown.")
@click.option(
    "--dates",
    type=click.Choice(["dmy", "mdy"], case_sensitive=False),
    help="How to read dates like 01/02/2030.",
)
@click.option(
    "--missing",
    type=click.Choice(["keep", "suspend", "erase"], case_sensitive=False),
    default="keep",
    help="What to do with people who are not in the file; keep unless told.",
)
def import_(context: Context, file: str, yes: bool, dates: str | None, missing: str) -> Reply:
    """Add and update people from CSV or xlsx, all or nothing.

    It needs the columns id and name, and reads groups, card, valid_from, valid_until and
    suspended. People are matched by ID, so a file can be imported again.
    """
    if missing == "erase" and context.role is not Role.OWNER:
        raise CommandError("only an owner may erase people")
    job = _Import(context, _received_rows(context, file), dates, missing)
    if job.plan.errors:
        context.record("refused for its errors")
        return job.refusal()
    if not yes:
        if not (context.front.interactive and job.changes_anything):
            context.record("dry run")
            return job.reply(applied=False)
        context.front.say("\n".join(job.reply(applied=False).lines(context.front.width)))
        context.confirm("Make these changes now?", yes=False)
    job.apply()
    return job.reply(applied=True)


def _received_rows(context: Context, file: str) -> Sequence[Row]:
    received = io.BytesIO()
    context.front.receive_file(file, received, MAX_BYTES)
    if received.tell() > _SLOW_TO_OPEN_BYTES:
        context.front.say(f"Reading {file}...")
    return read_table(received.getvalue(), file, roster.REQUIRED, context.progress("rows read"))


class _Import:
    """Planned outside the transaction, so that the door's own writes wait as little as can be."""

    def __init__(
        self, context: Context, rows: Sequence[Row], dates: str | None, missing: str
    ) -> None:
        self._context = context
        self._missing = missing
        stored = context.store.people.stream()
        self.plan = plan = roster.plan_import(rows, stored, dates, context.progress("rows checked"))
        self._updated = [after for _, after in plan.changed]
        named = {name for person in (*plan.added, *self._updated) for name in person.groups}
        groups = context.store.policy.groups().keys()
        self._new_groups = sorted(named - groups)
        self._erased = plan.missing if missing == "erase" else []
        suspending = plan.missing if missing == "suspend" else []
        self._suspended = [replace(p, suspended=True) for p in suspending if not p.suspended]
        self.changes_anything = any((plan.added, plan.changed, self._erased, self._suspended))
        if plan.added:
            check_room(plan.based_on.count + len(plan.added) - len(self._erased))
        if self._new_groups:
            check_group_count(len(groups) + len(self._new_groups))

    def apply(self) -> None:
        context, store = self._context, self._context.store
        if self._new_groups and context.role is not Role.OWNER:
            raise CommandError(f"only an owner may make the group {self._new_groups[0]!r}")
        with store.database.writing():
            if roster.Fingerprint(store.people.stream()).digest != self.plan.based_on.digest:
                raise CommandError("someone changed people meanwhile; run the import again")
            for name in self._new_groups:
                store.policy.add_group(name)
            progress = context.progress("people saved")
            store.people.erase([person.key for person in self._erased], progress)
            store.people.update_all(self._updated + self._suspended, progress)
            store.people.add_all(self.plan.added, progress)
            context.record(self._summary())
            context.record_each("added", self.plan.added)
            context.record_each("changed", self._updated)
            context.record_each("suspended", self._suspended)
            context.record_each("erased", self._erased)

    def refusal(self) -> Reply:
        errors = [{"row": number, "error": error} for number, error in self.plan.errors]
        hidden = len(errors) - MAX_ERRORS_SHOWN
        first = f"row {errors[0]['row']}: {errors[0]['error']}"
        return Reply(
            {"applied": False, "errors": errors},
            f"... and {hidden:,} more" if hidden > 0 else "",
            errors[:MAX_ERRORS_SHOWN],
            ("row", "error"),
            failure=f"nothing was imported, for errors in {counted(len(errors), 'row')}; {first}",
        )

    def reply(self, applied: bool) -> Reply:
        shown = [] if applied else list(islice(self._diff(), MAX_CHANGES_SHOWN))
        notes = [f"{'Imported' if applied else 'Dry run'}: {self._summary()}."]
        if len(shown) == MAX_CHANGES_SHOWN:
            notes.append(f"Only the first {MAX_CHANGES_SHOWN:,} are shown; --json lists all.")
        if self._new_groups:
            notes.append(f"New groups, which need a rule: {', '.join(self._new_groups)}.")
        if returning := self._returning():
            more = ", ..." * (len(returning) > MAX_IDS_SHOWN)
            who = counted(len(returning), "person", "people")
            notes.append(
                f"This lets back in {who} who had been suspended or expired: "
                f"{', '.join(returning[:MAX_IDS_SHOWN])}{more}."
            )
        if self.plan.ignored_columns:
            notes.append(f"Columns not read: {', '.join(self.plan.ignored_columns)}.")
        if self.plan.missing and self._missing == "keep":
            kept = counted(len(self.plan.missing), "person", "people")
            notes.append(f"Not in the file, and left alone: {kept}; see --missing.")
        if self.changes_anything and not applied and not self._context.front.interactive:
            notes.append("Nothing was changed; add --yes.")
        data = self._counts() | {
            "applied": applied,
            "changes": self._diff(),
            "new_groups": self._new_groups,
            "let_back_in": returning,
            "ignored_columns": self.plan.ignored_columns,
        }
        return Reply(data, "\n".join(notes), shown, _DIFF_COLUMNS)

    def _returning(self) -> list[str]:
        """A sheet that has not heard of a leaver would otherwise readmit them unnoticed."""
        today = self._context.store.local_time().date()

        def is_out(person: Person) -> bool:
            return person.suspended or (person.valid_until or today) < today

        return [new.id for old, new in self.plan.changed if is_out(old) and not is_out(new)]

    def _counts(self) -> dict[str, Any]:
        return {
            "added": len(self.plan.added),
            "changed": len(self._updated),
            "unchanged": self.plan.unchanged,
            "suspended": len(self._suspended),
            "erased": len(self._erased),
        }

    def _summary(self) -> str:
        return ", ".join(f"{number:,} {what}" for what, number in self._counts().items())

    def _diff(self) -> Iterator[dict[str, str]]:
        lines = chain(
            (("erase", person.id, person.name) for person in self._erased),
            (("suspend", person.id, person.name) for person in self._suspended),
            (("change", old.id, _changes(old, new)) for old, new in self.plan.changed),
            (("add", person.id, _filled(person)) for person in self.plan.added),
        )
        return (dict(zip(_DIFF_COLUMNS, line, strict=True)) for line in lines)


def _changes(old: Person, new: Person) -> str:
    cells = zip(roster.COLUMNS, roster.exported(old), roster.exported(new), strict=True)
    return ", ".join(f"{column}: {spell(a)} -> {spell(b)}" for column, a, b in cells if a != b)


def _filled(person: Person) -> str:
    cells = list(zip(roster.COLUMNS, roster.exported(person), strict=True))[2:]
    given = [f"{column}: {cell}" for column, cell in cells if cell and cell != "no"]
    return ", ".join([person.name, *given])


@command("export", ANY_ADMIN, Scope.SITE_READ, "export", "export people.xlsx", audited=True)
@click.argument("file", default="-")
def export(context: Context, file: str) -> Reply:
    """Write everyone but visitors as CSV or xlsx, ready to import again.

    Choose xlsx if Excel is to keep the leading zeros of IDs.
    """
    context.record()
    people = (person for person in context.store.people.stream() if not person.is_visitor)
    return send_table(context, file, roster.COLUMNS, map(roster.exported, people))
