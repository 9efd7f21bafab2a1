"""The people's spreadsheet: what each row means, and what importing it would change."""

import hashlib
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from appliance.access.cards import parse_card
from appliance.access.person import Person
from appliance.admin.errors import CommandError
from appliance.admin.spreadsheet import undefused
from appliance.admin.times import parse_date
from appliance.errors import VeingateError
from appliance.store.fields import MAX_ID_CHARS, checked_id, checked_label, checked_name
from appliance.store.people import check_person, new_person
from appliance.store.progress import Progress, unwatched
from appliance.tables import Row

REQUIRED = ("id", "name")
COLUMNS = (*REQUIRED, "groups", "card", "valid_from", "valid_until", "suspended")
NO_GROUP = "(none)"
_OTHER_HEADERS = {
    "group": "groups",
    "card_number": "card",
    **dict.fromkeys(("from", "start", "start_date", "first_day"), "valid_from"),
    **dict.fromkeys(
        ("until", "valid_to", "end", "end_date", "last_day", "expires", "expiry", "expiry_date"),
        "valid_until",
    ),
}
_YES = ("yes", "y", "true", "1", "x")
_NO = ("no", "n", "false", "0")
_SPOILT_NUMBER = re.compile(r"[0-9]([.,][0-9]+)?e\+[0-9]+|[0-9]+\.0", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|NAME\?|VALUE!|DIV/0!|NUM!|NULL!)")


def exported(person: Person) -> tuple[Any, ...]:
    days = (day and day.isoformat() for day in (person.valid_from, person.valid_until))
    groups = "; ".join(person.groups) or NO_GROUP
    return person.id, person.name, groups, person.card, *days, "yes" if person.suspended else "no"


class Fingerprint:
    """Of what an import writes; an enrolment or a visit does not change it."""

    def __init__(self, people: Iterable[Person] = ()) -> None:
        self.count = 0
        self.digest = b""
        for person in people:
            self.add(person)

    def add(self, person: Person) -> None:
        self.count += 1
        text = repr((person.key, *exported(person)))
        self.digest = hashlib.sha256(self.digest + text.encode()).digest()


@dataclass
class Plan:
    based_on: Fingerprint = field(default_factory=Fingerprint)
    added: list[Person] = field(default_factory=list)
    changed: list[tuple[Person, Person]] = field(default_factory=list)
    """Each as they are, and as they would be."""
    unchanged: int = 0
    missing: list[Person] = field(default_factory=list)
    """Stored, but not in the file. Visitors never count."""
    ignored_columns: list[str] = field(default_factory=list)
    errors: list[tuple[int, str]] = field(default_factory=list)


def plan_import(
    rows: Sequence[Row],
    stored: Iterable[Person],
    date_order: str | None,
    progress: Progress = unwatched,
) -> Plan:
    """A column that the file lacks is left alone. An empty cell clears a card or a date."""
    headers = _headers(rows)
    plan = Plan(ignored_columns=[h for h in rows[0].cells if h not in headers.values()])
    first_rows: dict[str, int] = {}
    for row in rows:
        first_rows.setdefault(row.cells["id"].lower(), row.number)
    by_id, absent = {}, []
    for person in stored:
        plan.based_on.add(person)
        if person.id.lower() in first_rows:
            by_id[person.id.lower()] = person
        else:
            absent.append(person)
    plan.missing = [person for person in absent if not person.is_visitor]
    by_value = {person.id.lstrip("0"): person for person in absent if person.id.isdigit()}
    cards = {person.card: person.id for person in absent if person.card}
    parsers = _parsers(date_order)
    for row in rows:
        progress(1)
        try:
            cells = {column: undefused(row.cells[header]) for column, header in headers.items()}
            person_id = _parse_id(cells.pop("id"), by_value, by_id)
            if first_rows[person_id.lower()] != row.number:
                raise CommandError(f"{person_id} is also in row {first_rows[person_id.lower()]}")
            before = by_id.get(person_id.lower())
            fields = _parse_cells(cells, parsers)
            after = _edited(before, fields) if before else new_person(person_id, **fields)
            check_person(after)
            if after.card and cards.setdefault(after.card, after.id) != after.id:
                raise CommandError(f"the card {after.card} belongs to {cards[after.card]}")
        except VeingateError as error:
            plan.errors.append((row.number, str(error)))
            continue
        if before is None:
            plan.added.append(after)
        elif before != after:
            plan.changed.append((before, after))
        else:
            plan.unchanged += 1
    return plan


def _edited(person: Person, fields: dict[str, Any]) -> Person:
    """Shares what has not changed, which halves the memory of a large import."""
    return replace(person, **{name: v for name, v in fields.items() if v != getattr(person, name)})


def _headers(rows: Sequence[Row]) -> dict[str, str]:
    """Each known column, and what the file calls it."""
    if not rows:
        raise CommandError("the file has a header, but no people")
    meanings = {header: _OTHER_HEADERS.get(header, header) for header in rows[0].cells}
    column, times = Counter(meanings.values()).most_common(1)[0]
    if times > 1:
        both = " and ".join(header for header in meanings if meanings[header] == column)
        raise CommandError(f"the columns {both} mean the same; remove one")
    return {column: header for header, column in meanings.items() if column in COLUMNS}


def _parse_id(text: str, by_value: dict[str, Person], by_id: dict[str, Person]) -> str:
    if not text:
        raise CommandError("the ID is empty")
    if len(text) <= MAX_ID_CHARS and _SPOILT_NUMBER.fullmatch(text) and text.lower() not in by_id:
        raise CommandError(f"the ID {text} was read as a number; format the column as text")
    if text.isdigit() and text not in by_id and (other := by_value.get(text.lstrip("0"))):
        raise CommandError(
            f"{text} differs from the stored ID {other.id} only in leading zeros; "
            "format the column as text"
        )
    return checked_id(text)


def _parsers(date_order: str | None) -> dict[str, Callable[[str], Any]]:
    # Most rows repeat a few dates and groups, which can then be shared.
    remembering = lru_cache(maxsize=4096)

    @remembering
    def day(text: str) -> Any:
        try:
            return parse_date(text, date_order)
        except CommandError as error:
            advice = "; give --dates dmy or --dates mdy" * ("ambiguous" in str(error))
            raise CommandError(f"{error}{advice}") from error

    return {
        "name": checked_name,
        "groups": remembering(_parse_groups),
        "card": parse_card,
        "valid_from": day,
        "valid_until": day,
        "suspended": _parse_yes_or_no,
    }


def _parse_cells(cells: dict[str, str], parsers: dict[str, Callable[[str], Any]]) -> dict[str, Any]:
    fields = {}
    for column, text in cells.items():
        if _SPREADSHEET_ERROR.fullmatch(text):
            raise CommandError(f"{column} holds the spreadsheet's error {text}")
        if text or column == "name":
            fields[column] = parsers[column](text)
        elif column not in ("groups", "suspended"):
            fields[column] = None
    return fields


def _parse_groups(text: str) -> tuple[str, ...]:
    names = [] if text.lower() == NO_GROUP else filter(str.strip, re.split(r"[;,|\n]", text))
    return tuple(sorted({sys.intern(checked_label(name, "a group")) for name in names}))


def _parse_yes_or_no(text: str) -> bool:
    if text.lower() not in _YES + _NO:
        raise CommandError(f"suspended is {text[:20]!r}; write yes or no")
    return text.lower() in _YES
