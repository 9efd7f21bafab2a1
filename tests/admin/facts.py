"""What a door grants, as a set of small facts, and what each command gives or takes of them."""

import os
from collections import defaultdict
from typing import NamedTuple

from argon2 import PasswordHasher
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import run_state_machine_as_test

from appliance.access.rules import Factors, Reason
from appliance.errors import VeingateError
from appliance.store import hashing

LAST_DAYS = ("2000-01-01", "2100-01-01", "2200-01-01", "none")
FIRST_DAYS = ("2300-01-01", "none")
index = st.integers(0, 5)


class Fact(NamedTuple):
    kind: str
    subject: str
    slot: str = ""
    value: str = ""


class Change(NamedTuple):
    line: str
    takes: frozenset = frozenset()
    gives: frozenset = frozenset()


class Ledger:
    """Every fact that was ever granted. Hands, PINs and cards are never granted twice."""

    def __init__(self):
        self.ever = set()
        self._count = 0

    def fresh(self):
        self._count += 1
        return str(100_000 + self._count)

    def of(self, subject, *kinds, slot=None):
        return frozenset(
            fact
            for fact in self.ever
            if fact.subject == subject and (not kinds or fact.kind in kinds)
            if slot in (None, fact.slot)
        )

    def newcomer(self, who):
        facts = {Fact(kind, who) for kind in ("exists", "active", "begun")}
        facts |= {Fact("lasts", who, day) for day in LAST_DAYS[1:]}
        return frozenset({*facts, Fact("member", who, "members")})

    def taking(self, what, who, held):
        """A command that only takes access from a person, who now has the facts in `held`."""
        mine = self.of(who)
        card = self.of(who, "card")
        line, takes = {
            "erase": (f"person erase {who} --yes", mine),
            "suspend": (f"person suspend {who}", self.of(who, "active")),
            "withdraw": (f"person withdraw {who} --yes", self.of(who, "hand")),
            "pin": (f"person pin {who} --clear", self.of(who, "pin")),
            "card": (f"person edit {who} --card none", card if card & held else frozenset()),
            "expire": (f"person expire {who} {LAST_DAYS[0]}", self.of(who, "lasts")),
            "leave": (f"group leave lab {who}", self.of(who, "member", slot="lab") & held),
        }[what]
        # The last day cannot be before the first, so ending access moves a later first day up.
        return Change(line, takes, self.of(who, "begun") if what == "expire" else frozenset())

    def giving(self, what, who, held, number):
        """A command that gives a person something, and may take something else for it."""
        if what == "resume":
            return Change(f"person resume {who}", gives=self.of(who, "active"))
        if what == "join":
            return Change(f"group join lab {who}", gives={Fact("member", who, "lab")})
        if what == "card":
            old, new = self.of(who, "card"), self.fresh()
            takes = old if old & held else frozenset()
            return Change(f"person edit {who} --card {new}", takes, {Fact("card", who, "", new)})
        if what == "from":
            day, begun = FIRST_DAYS[number % 2], self.of(who, "begun")
            line = f"person edit {who} --from {day}"
            return Change(line, gives=begun) if day == "none" else Change(line, begun & held)
        day = LAST_DAYS[1 + number % 3]
        gives = {fact for fact in self.of(who, "lasts") if fact.slot <= day}
        return Change(
            f"person edit {who} --until {day}", (self.of(who, "lasts") - gives) & held, gives
        )

    def granted_by(self, store):
        """Asks as the kiosk does. A door that is out of service grants nothing."""
        try:
            return frozenset(self._granted_by(store))
        except VeingateError:
            return frozenset()

    def _granted_by(self, store):
        hands = defaultdict(list)
        for hand in store.hands.load(store.hands.ids()):
            hands[hand.person_id].append(hand)
        for rule in store.policy.rules():
            yield Fact("rule", rule.group, rule.key)
        for person in store.people.where():
            who = person.id
            flags = {"exists": True, "active": not person.suspended, "begun": has_begun(person)}
            yield from (Fact(kind, who) for kind in flags if flags[kind])
            last_day = str(person.valid_until or "none")
            yield from (Fact("lasts", who, day) for day in LAST_DAYS[1:] if day <= last_day)
            yield from (Fact("member", who, group) for group in person.groups)
            yield from (Fact("use", who, str(n + 1)) for n in range(person.uses_left or 0))
            yield from (pin for pin in self.of(who, "pin") if store.pins.check(person, pin.value))
            if person.card:
                yield Fact("card", who, "", person.card)
            for hand in hands[who]:
                if store.decide(who, Factors.HAND, hand.hand_id).reason is not Reason.UNKNOWN:
                    yield Fact("hand", who, *hand.template.decode().split())


TAKINGS = st.sampled_from(["suspend", "withdraw", "pin", "card", "expire", "leave", "erase"])
GIVINGS = st.sampled_from(["resume", "join", "card", "from", "until"])


def has_begun(person):
    return str(person.valid_from) != FIRST_DAYS[0]


def may_enter(who, facts):
    """The model's whole idea of access, for any time between 2001 and 2099."""
    needed = {Fact(kind, who) for kind in ("exists", "active", "begun")}
    ruled = {fact.subject for fact in facts if fact.kind == "rule"}
    in_a_group = any(Fact("member", who, group) in facts for group in ruled)
    return in_a_group and {*needed, Fact("lasts", who, LAST_DAYS[1])} <= facts


def pick(facts, kind, number):
    found = sorted(fact for fact in facts if fact.kind == kind)
    return found[number % len(found)] if found else None


def run_histories(machine, monkeypatch, histories, steps):
    """`VEINGATE_HISTORIES` multiplies their number."""
    monkeypatch.setattr(hashing, "_HASHER", PasswordHasher(1, 8, 1))
    chosen = settings(
        max_examples=histories * int(os.environ.get("VEINGATE_HISTORIES", 1)),
        stateful_step_count=steps,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    run_state_machine_as_test(machine, settings=chosen)
