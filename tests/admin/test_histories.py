"""Any order of changes, backups, restores, clock jumps, damage and kills, at one door."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from sqlalchemy import text

from appliance.access.rules import Factors
from appliance.errors import VeingateError
from appliance.store.enrolment import Consent
from appliance.store.upkeep import Upkeep
from tests.admin.desk import Desk
from tests.admin.disks import HARMS, at_moment, failing_disk, take_image
from tests.admin.facts import (
    GIVINGS,
    TAKINGS,
    Change,
    Fact,
    Ledger,
    index,
    may_enter,
    pick,
    run_histories,
)

YEAR_S = 365 * 86_400
sound_disk = precondition(lambda door: not door.disk)


class OneDoor(RuleBasedStateMachine):
    steps = 0

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.desk = Desk(self.folder / "door", event_keep_days=3650, visitor_keep_days=3650)
        self.ledger = Ledger()
        self.barred = set()
        """Taken away, and not given again."""
        self.takings = []
        self.backups = []
        self.disk = self.cut_at = None
        self.clock_error_s = self.events = 0
        self.secret = self.desk("backup secret")["recovery_secret"]
        self.desk("group add lab")
        self.held = self.granted()
        """Acknowledged, and so due."""
        self.ledger.ever |= self.held

    def teardown(self):
        self.desk.close()
        shutil.rmtree(self.folder)

    def granted(self):
        with failing_disk(self.disk, self.desk.state):
            return self.ledger.granted_by(self.desk.store)

    def count_events(self):
        with suppress(VeingateError), self.desk.store.database.reading() as db:
            return db.scalar(text("SELECT count(*) FROM events WHERE kind = 'admin'"))
        return 0

    def attempt(self, action, takes=frozenset(), gives=frozenset()):
        """Return whether it was acknowledged. `gives` may be a function of its result."""
        cut_at, self.cut_at = (None, self.cut_at) if self.disk else (self.cut_at, None)
        cut = at_moment(-1 if cut_at is None else cut_at, lambda: take_image(self.desk.state))
        try:
            with failing_disk(self.disk, self.desk.state), cut:
                result = action()
            gives = gives(result) if callable(gives) else gives
            acknowledged = not (self.folder / "image").exists()
        except VeingateError:
            takes, gives, acknowledged = frozenset(), frozenset(), False
        self.ledger.ever |= gives
        self.barred -= gives
        self.takings.append(takes)
        self.held -= takes
        if acknowledged:
            self.barred |= takes
            self.held |= gives
        if (self.folder / "image").exists():
            self.desk.lose_power()
        return acknowledged

    def apply(self, change):
        return self.attempt(lambda: self.desk(change.line), change.takes, change.gives)

    def someone(self, number):
        return (fact := pick(self.held, "exists", number)) and fact.subject

    @initialize()
    def start_with_two_members_and_a_backup(self):
        for number in range(2):
            self.add_person()
            self.enrol(number, "R", with_pin=True)
            for what in ("join", "card"):
                self.give(what, number, 0)
        self.back_up()

    @rule()
    def add_person(self):
        who = self.ledger.fresh()
        self.apply(Change(f"person add {who} Pat", gives=self.ledger.newcomer(who)))

    @rule()
    def add_visitor(self):
        def gives(added):
            uses = {Fact("use", added["id"], n) for n in "12"}
            return (
                self.ledger.newcomer(added["id"])
                | uses
                | {Fact("pin", added["id"], "", added["pin"])}
            )

        self.attempt(lambda: self.desk("visitor add Vera --uses 2 --for 30d"), gives=gives)

    @rule(number=index)
    def visit(self, number):
        if use := pick(self.held, "use", number):
            uses = self.ledger.of(use.subject, "use")
            last = max(uses & self.held)

            def enter():
                if self.desk.reason(use.subject, Factors.PIN) != "allowed":
                    raise VeingateError

            self.attempt(enter, {fact for fact in uses if fact >= last})

    @rule(what=TAKINGS, number=index)
    def take(self, what, number):
        if who := self.someone(number):
            change, is_cut = self.ledger.taking(what, who, self.held), self.cut_at is not None
            change = change._replace(gives=frozenset()) if self.disk else change
            assert self.apply(change) or is_cut or not change.takes, "taking away must always work"

    @rule(what=GIVINGS, number=index, choice=index)
    def give(self, what, number, choice):
        if who := self.someone(number):
            self.apply(self.ledger.giving(what, who, self.held, choice))

    @rule(number=index)
    def replace_pin(self, number):
        if who := self.someone(number):
            self.attempt(
                lambda: self.desk(f"person pin {who}"),
                self.ledger.of(who, "pin"),
                lambda reply: {Fact("pin", who, "", reply["pin"])},
            )

    @rule(number=index, side=st.sampled_from("LR"), with_pin=st.booleans())
    def enrol(self, number, side, with_pin):
        if not (who := self.someone(number)):
            return
        new = self.ledger.fresh()
        slots = {Fact("hand", who, side, new): self.ledger.of(who, "hand", slot=side)}
        slots |= {Fact("pin", who, "", new): self.ledger.of(who, "pin")} if with_pin else {}

        def sit():
            self.desk(f"enrol code {who}")
            store, hands = self.desk.store, {side: f"{side} {new}".encode()}
            pin = new if with_pin else None
            store.enrolment.save(store.people.get(who), Consent.ACCEPTED, "1", hands, pin)

        replaced = {fact for old in slots.values() if old & self.held for fact in old}
        self.attempt(sit, replaced, set(slots))

    @rule(group=st.sampled_from(["members", "lab"]))
    def add_rule(self, group):
        self.attempt(
            lambda: self.desk(f"rule add {group} always"),
            gives=lambda added: {Fact("rule", group, added["rule"])},
        )

    @rule(number=index)
    def remove_rule(self, number):
        if fact := pick(self.held, "rule", number):
            is_cut = self.cut_at is not None
            assert self.apply(Change(f"rule remove {fact.slot}", {fact})) or is_cut

    @sound_disk
    @rule()
    def remove_group_and_add_it_again(self):
        facts = self.ledger.of("lab") | {fact for fact in self.ledger.ever if fact.slot == "lab"}
        self.apply(Change("group remove lab --yes", facts))
        self.apply(Change("group add lab"))

    @sound_disk
    @rule()
    def back_up(self):
        name = f"{self.ledger.fresh()}.vgb"
        if self.apply(Change(f"backup now {name}")):
            self.backups.append((name, self.held, len(self.takings)))
            self.desk("backup download latest.vgb")
            assert self.desk.files["latest.vgb"] == self.desk.files[name]

    @sound_disk
    @rule(number=index, by_name=st.none() | index)
    def restore(self, number, by_name=None):
        name, facts, made_at = self.backups[-1 - number % len(self.backups)]
        due = facts.difference(*self.takings[made_at:])
        wrongly_erased = by_name is not None and pick(facts & self.barred, "exists", by_name)
        line, gives = f"backup restore {name} --yes", frozenset()
        if wrongly_erased:
            line += f" --give-back {wrongly_erased.subject}"
            gives = self.ledger.of(wrongly_erased.subject)
            due |= {wrongly_erased}
        before, is_cut = self.held, self.cut_at is not None
        if self.attempt(lambda: self.desk(line, self.secret), gives=gives):
            self.held = due
        else:
            assert is_cut
            self.held = before & due

    @sound_disk
    @rule(moment=st.integers(0, 60))
    def lose_power_during_the_next_change(self, moment):
        self.cut_at = moment

    @precondition(lambda door: door.disk != "read-only")
    @rule(how=st.sampled_from(["", *HARMS]), place=index, backup=index)
    def lose_power(self, how, place, backup):
        self.disk = self.cut_at = None
        self.desk.lose_power(how, place)
        with suppress(VeingateError):
            self.desk("store check")
        if self.held - self.granted() or self.count_events() < self.events:
            faults = [fault for fault in self.desk.store.faults() if "clock" not in fault]
            assert how and faults, "something acknowledged was lost without a fault"
            self.held = self.granted()
            self.events = self.events if how == "lose the keys" else 0
        if self.desk.store.database.damage:
            self.restore(backup)
        self.desk("fault clear")

    @rule()
    def restart(self):
        with failing_disk(self.disk, self.desk.state):
            self.desk.restart()

    @rule(how=st.sampled_from([None, None, "full", "read-only"]))
    def change_the_disk(self, how):
        self.disk = None
        Upkeep(self.desk.store).tick()
        self.disk = how

    @sound_disk
    @rule(years=st.sampled_from([-12, 0, 32]), vouched=st.booleans())
    def set_the_clock(self, years, vouched):
        self.desk.time.wall_s += years * YEAR_S - self.clock_error_s
        self.clock_error_s = years * YEAR_S
        if vouched:
            self.desk.store.clock.vouch()
        self.let_days_pass(0)
        self.desk("unlock")
        assert self.desk("log --last 1")[0]["detail"] == "unlock"

    @sound_disk
    @rule(days=st.sampled_from([1, 31]))
    def let_days_pass(self, days):
        self.desk.time.advance(days=days)
        Upkeep(self.desk.store).chores()
        assert self.desk("backup verify")

    @invariant()
    def nobody_gets_in_whom_the_model_keeps_out_and_nothing_is_lost(self):
        OneDoor.steps += 1
        granted, store = self.granted(), self.desk.store
        allowed = self.ledger.ever - self.barred
        assert not granted - allowed, "access came back"
        assert not self.held - granted, "something acknowledged was lost"
        self.held = granted
        with failing_disk(self.disk, self.desk.state):
            for who in {fact.subject for fact in self.ledger.ever if fact.kind == "exists"}:
                assert may_enter(who, allowed) or not store.decide(who, Factors.HAND).allowed
            before, self.events = self.events, self.count_events()
        assert self.events >= before, "events were lost"


def test_no_history_of_one_door_lets_the_wrong_person_in_or_loses_anything(monkeypatch):
    run_histories(OneDoor, monkeypatch, histories=15, steps=50)
    print(f"{OneDoor.steps:,} steps")
