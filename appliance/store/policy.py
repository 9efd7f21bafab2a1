"""Groups, rules, holidays and the time zone."""

import secrets
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import date
from difflib import get_close_matches
from zoneinfo import ZoneInfo, available_timezones

from sqlalchemy import func, select

from appliance.access.revocation import Loss, Revocation
from appliance.access.rules import Factors, Rule
from appliance.access.schedule import parse_schedule
from appliance.store.database import Database
from appliance.store.errors import RefusedError
from appliance.store.fields import checked_label, checked_name
from appliance.store.models import DEFAULT_GROUP, groups, holidays, memberships, options, rules
from appliance.store.revocations.record import Revocations

MAX_GROUPS = 5000
MAX_RULES = 5000
_ZONE = "time_zone"


def check_group_count(total: int) -> None:
    if total > MAX_GROUPS:
        raise RefusedError(f"there can be at most {MAX_GROUPS:,} groups")


class Policy:
    def __init__(self, database: Database, record: Revocations) -> None:
        self._database = database
        self._record = record

    def groups(self) -> dict[str, int]:
        """Each group's number of members."""
        query = select(groups.c.name, func.count(memberships.c.group_name)).outerjoin(memberships)
        with self._database.reading() as db:
            return dict(
                sorted((name, size) for name, size in db.execute(query.group_by(groups.c.name)))
            )

    def group_named(self, typed: str) -> str:
        name = checked_label(typed, "a group")
        with self._database.reading() as db:
            if db.scalar(select(groups.c.name).where(groups.c.name == name)) is None:
                raise RefusedError(f"there is no group {name!r}; see 'group list' and 'group add'")
        return name

    def add_group(self, typed: str) -> str:
        name = checked_label(typed, "a group")
        with self._database.writing() as db:
            if db.scalar(select(groups.c.name).where(groups.c.name == name)):
                raise RefusedError(f"the group {name!r} exists already")
            check_group_count(db.execute(select(func.count()).select_from(groups)).scalar_one() + 1)
            db.execute(groups.insert(), {"name": name})
        return name

    def remove_group(self, name: str) -> None:
        """Its rules go with it; its members stay."""
        if name == DEFAULT_GROUP:
            raise RefusedError(f"new people join {name!r}, so it stays; remove its rules instead")
        self._record.take([Revocation(Loss.GROUP, name)])

    def rules(self, of_groups: Collection[str] | None = None) -> list[Rule]:
        query = select(rules).order_by(rules.c.group_name, rules.c.key)
        if of_groups is not None:
            query = query.where(rules.c.group_name.in_(of_groups))
        no_rules, no_groups = map(self._record.waiting_subjects, (Loss.RULE, Loss.GROUP))
        with self._database.reading() as db:
            return [
                Rule(key, group, door, parse_schedule(schedule), Factors(factors), *rest)
                for key, group, door, schedule, factors, *rest in db.execute(query)
                if key not in no_rules and group not in no_groups
            ]

    def add_rule(self, rule: Rule) -> Rule:
        """Return the rule with its key, which is short enough to type."""
        with self._database.writing() as db:
            existing = self.rules()
            if len(existing) >= MAX_RULES:
                raise RefusedError(f"there can be at most {MAX_RULES:,} rules")
            for other in existing:
                if replace(other, key=rule.key) == rule:
                    raise RefusedError(f"rule {other.key} says just that already")
            while (key := secrets.token_hex(3)) in {other.key for other in existing}:
                pass
            values = (key, rule.group, rule.door, str(rule.schedule), rule.factors.value)
            dates = (rule.on_holidays, rule.valid_from, rule.valid_until)
            db.execute(rules.insert().values((*values, *dates)))
        return replace(rule, key=key)

    def remove_rule(self, key: str) -> Rule:
        with self._database.writing():
            for rule in self.rules():
                if rule.key == key.lower():
                    self._record.take([Revocation(Loss.RULE, rule.key)])
                    return rule
        raise RefusedError(f"there is no rule {key!r}; see 'rule list'")

    def holidays(self, among: Collection[date] | None = None) -> dict[date, str]:
        query = select(holidays).order_by(holidays.c.day)
        if among is not None:
            query = query.where(holidays.c.day.in_(among))
        with self._database.reading() as db:
            return {row.day: row.name for row in db.execute(query)}

    def add_holidays(self, days: Collection[date], name: str) -> None:
        with self._database.writing() as db:
            self.remove_holidays(days)
            db.execute(holidays.insert(), [{"day": d, "name": checked_name(name)} for d in days])

    def remove_holidays(self, days: Iterable[date]) -> int:
        with self._database.writing() as db:
            return db.execute(holidays.delete().where(holidays.c.day.in_(days))).rowcount

    def zone(self) -> ZoneInfo:
        with self._database.reading() as db:
            name = db.scalar(select(options.c.value).where(options.c.name == _ZONE))
        return ZoneInfo(name or "UTC")

    def set_zone(self, typed: str) -> ZoneInfo:
        # Names such as EST are fixed offsets, which would be an hour out for half the year.
        names = {n.lower(): n for n in available_timezones() if "/" in n or n == "UTC"}
        if typed.lower() not in names:
            near = [n for n in sorted(names) if n.endswith("/" + typed.lower())]
            near = near or get_close_matches(typed.lower(), names, n=1) or ["europe/berlin"]
            raise RefusedError(f"{typed!r} is not a time zone; name one like {names[near[0]]}")
        with self._database.writing() as db:
            db.execute(options.delete().where(options.c.name == _ZONE))
            db.execute(options.insert(), {"name": _ZONE, "value": names[typed.lower()]})
        return self.zone()
