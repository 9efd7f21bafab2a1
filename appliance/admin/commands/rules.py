"""Rules, holidays, the time zone, and `why`."""

from datetime import date, datetime, time, timedelta
from typing import Any

import click

from appliance.access.rules import Attempt, Factors, Rule
from appliance.access.schedule import Schedule, parse_schedule
from appliance.admin.commands.people import id_argument
from appliance.admin.context import Context
from appliance.admin.errors import CommandError
from appliance.admin.reply import Reply, counted, done, listing
from appliance.admin.table import ANY_ADMIN, OWNER, Scope, command
from appliance.admin.times import parse_day, parse_moment
from appliance.store.fields import checked_label
from appliance.store.secrets import SITE

MAX_HOLIDAY_DAYS = 366
_last_day_option = click.option("--until", metavar="DAY", help="The last day, included.")


def _factors_choice(*factors: Factors) -> click.Choice:
    return click.Choice([str(factor) for factor in factors], case_sensitive=False)


def _rule_row(rule: Rule) -> dict[str, Any]:
    limits = [
        *([f"from {rule.valid_from}"] if rule.valid_from else []),
        *([f"until {rule.valid_until}"] if rule.valid_until else []),
        *(["on holidays too"] if rule.on_holidays else []),
    ]
    return {
        "rule": rule.key,
        "group": rule.group,
        "door": rule.door or "(all)",
        "schedule": str(rule.schedule),
        "factors": str(rule.factors),
        "terms": limits,
    }


def _describe(rule: Rule) -> str:
    row = _rule_row(rule)
    parts = [row["schedule"], f"door {row['door']}", f"factors {row['factors']}", *row["terms"]]
    return f"{rule.key} for {rule.group}: {'; '.join(parts)}"


@command("rule list", ANY_ADMIN, Scope.SITE_READ, "rule list")
def list_(context: Context) -> Reply:
    """List the rules. One rule that allows is enough."""
    rows = [_rule_row(rule) for rule in context.store.policy.rules()]
    note = f"Times are in {context.store.policy.zone()}." if rows else "No rules: nobody gets in."
    return listing(rows, ("rule", "group", "door", "schedule", "factors", "terms"), note)


@command(
    "rule add",
    OWNER,
    Scope.SITE_WRITE,
    "rule add members mon-fri 08:00-18:00, sat 10:00-14:00",
    "rule add cleaners daily 22:00-06:00 --factors hand+pin --until 2030-12-31",
)
@click.argument("group")
@click.argument("schedule", nargs=-1, required=True)
@click.option("--door", help="Only at this door.")
@click.option(
    "--factors",
    type=_factors_choice(*Factors),
    default=str(Factors.ANY),
    help="What must be shown; any, the default, is a hand or a PIN.",
)
@click.option("--holidays", is_flag=True, help="Apply on holidays too.")
@click.option("--from", "first", metavar="DAY", help="The first day.")
@_last_day_option
def add(
    context: Context,
    group: str,
    schedule: tuple[str, ...],
    door: str | None,
    factors: str,
    holidays: bool,
    first: str | None,
    until: str | None,
) -> Reply:
    """Let a group in during a weekly schedule, or always.

    Days are mon to sun, ranges of them, daily, weekdays or weekends. Hours that end before they
    start run overnight, and count as the day on which they start.
    """
    store = context.store
    now = store.local_time()
    first_day, last_day = (parse_day(day, now.date()) if day else None for day in (first, until))
    if first_day and last_day and last_day < first_day:
        raise CommandError(f"the last day, {last_day}, is before the first, {first_day}")
    terms = (parse_schedule(" ".join(schedule)), Factors(factors), holidays, first_day, last_day)
    door = door and checked_label(door, "a door")
    rule = store.policy.add_rule(Rule("", store.policy.group_named(group), door or None, *terms))
    context.record(_describe(rule))
    notes = [f"Added rule {_describe(rule)}.", *_cautions(context, rule)]
    return done("\n".join(notes), **_rule_row(rule))


def _cautions(context: Context, rule: Rule) -> list[str]:
    store = context.store
    cautions = [f"Times are in {store.policy.zone()}."] if rule.schedule.shifts else []
    for other in store.policy.rules([rule.group]):
        if other.key != rule.key and other == Rule(other.key, rule.group, None, Schedule()):
            cautions.append(
                f"Rule {other.key} still lets {rule.group} in at all hours. "
                f"To limit them: rule remove {other.key}"
            )
    alone = context.running and not context.device.secrets.has(SITE)
    if alone and rule.door not in (None, store.door):
        cautions.append(f"This door is called {store.door}, so the rule does not apply here.")
    if rule.factors in (Factors.HAND, Factors.BOTH):
        cautions.append("Whoever declines to enrol a hand needs another rule, for their PIN.")
    return cautions


@command("rule remove", OWNER, Scope.SITE_WRITE, "rule remove default", revokes=True)
@click.argument("rule")
def remove(context: Context, rule: str) -> Reply:
    """Remove a rule, named as in 'rule list'."""
    removed = context.store.policy.remove_rule(rule)
    context.record(_describe(removed))
    bare = context.store.policy.rules([removed.group]) in ([], [removed])
    note = f" The group {removed.group} now lets nobody in." if bare else ""
    return done(f"Removed rule {_describe(removed)}.{note}", rule=removed.key)


def _days(context: Context, first: str, last: str | None) -> list[date]:
    today = context.store.local_time().date()
    start = parse_day(first, today)
    length = (parse_day(last, today) - start).days + 1 if last else 1
    if not 0 < length <= MAX_HOLIDAY_DAYS:
        raise CommandError(f"a holiday runs forwards, for at most {MAX_HOLIDAY_DAYS} days")
    return [start + timedelta(days=step) for step in range(length)]


@command(
    "holiday add", OWNER, Scope.SITE_WRITE, "holiday add 2030-12-24 Christmas --until 2030-12-26"
)
@click.argument("day")
@click.argument("name", nargs=-1)
@_last_day_option
def add_holiday(context: Context, day: str, name: tuple[str, ...], until: str | None) -> Reply:
    """Close scheduled rules on a day. Rules for always stay open."""
    days = _days(context, day, until)
    context.store.policy.add_holidays(days, " ".join(name) or "holiday")
    context.record(f"{days[0]} to {days[-1]}")
    rules = context.store.policy.rules()
    still = sorted({rule.group for rule in rules if rule.on_holidays or not rule.schedule.shifts})
    note = f" These groups still get in: {', '.join(still)}." if still else ""
    return done(f"Added {counted(len(days), 'holiday')}.{note}", days=days)


@command("holiday remove", OWNER, Scope.SITE_WRITE, "holiday remove 2030-12-24")
@click.argument("day")
@_last_day_option
def remove_holiday(context: Context, day: str, until: str | None) -> Reply:
    """Make a holiday an ordinary day again."""
    days = _days(context, day, until)
    if not (removed := context.store.policy.remove_holidays(days)):
        raise CommandError(f"{days[0]} is not a holiday; see 'holiday list'")
    context.record(f"{days[0]} to {days[-1]}")
    return done(f"Removed {counted(removed, 'holiday')}.", removed=removed)


@command("holiday list", ANY_ADMIN, Scope.SITE_READ, "holiday list")
def list_holidays(context: Context) -> Reply:
    """List the holidays."""
    rows = [{"day": day, "name": name} for day, name in context.store.policy.holidays().items()]
    return listing(rows, ("day", "name"), counted(len(rows), "holiday"))


@command("zone set", OWNER, Scope.SITE_WRITE, "zone set Europe/Berlin")
@click.argument("name")
def set_zone(context: Context, name: str) -> Reply:
    """Name the time zone of rules, dates and the log; at first it is UTC."""
    zone = context.store.policy.set_zone(name)
    context.record(zone.key)
    return done(f"It is {context.store.local_time():%Y-%m-%d %H:%M} in {zone}.", zone=zone.key)


@command("why", ANY_ADMIN, Scope.SITE_READ, "why 1001", "why 1001 sat 23:30 --with pin")
@id_argument
@click.argument("when", nargs=-1, metavar="[TIME]")
@click.option("--door", help="At another door of the site.")
@click.option(
    "--with",
    "shown",
    type=_factors_choice(Factors.HAND, Factors.PIN, Factors.BOTH),
    help="What they show; by default a hand, or their PIN if that is all they have.",
)
def why(
    context: Context, person_id: str, when: tuple[str, ...], door: str | None, shown: str | None
) -> Reply:
    """Explain whether a person gets in, now or at another time.

    This runs the door's own decision. A day with no time means noon.
    """
    store = context.store
    person, now = store.people.get(person_id), store.local_time()
    moment: datetime = parse_moment(" ".join(when), now, time(12)) if when else now
    only_pin = person.has_pin and not person.sides
    factors = Factors(shown) if shown else Factors.PIN if only_pin else Factors.HAND
    door = checked_label(door, "a door") if door else store.door
    trusted = bool(when) or store.clock.doubt() is None
    verdict = store.judge(person, Attempt(door, factors, moment if trusted else None))
    steps = list(verdict.steps)
    if factors is not Factors.PIN and not person.sides:
        steps.append("note: they have not enrolled a hand yet")
    if factors is not Factors.HAND and not person.has_pin:
        steps.append("note: they have no PIN yet")
    here_and_now = not when and context.running and door == context.device.door
    locked_down = bool(here_and_now and context.appliance.door.status().lockdown)
    reason = "lockdown" if locked_down and verdict.allowed else str(verdict.reason)
    allowed = verdict.allowed and not locked_down
    answer = "Allowed" if allowed else f"Refused ({reason})"
    head = f"{answer} at {door} with {factors}, {moment:%a %Y-%m-%d %H:%M %Z}."
    data = {"allowed": allowed, "reason": reason, "time": moment.isoformat(), "steps": steps}
    return Reply(data, "\n  ".join([head, *steps]))
