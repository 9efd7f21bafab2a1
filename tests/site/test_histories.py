"""Any order of changes, enrolments, partitions, restores and kills, at a site of two doors."""

import shutil
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from sqlalchemy import text

from appliance.access.rules import Factors
from appliance.admin.context import Context
from appliance.admin.dispatch import run
from appliance.admin.site_routing import in_office
from appliance.errors import VeingateError
from appliance.site.office import open_office
from appliance.site.server import parse_login
from appliance.store.enrolment import Consent
from tests.admin.disks import HARMS, harm, take_image, use_image
from tests.admin.facts import (
    GIVINGS,
    TAKINGS,
    Change,
    Fact,
    Ledger,
    has_begun,
    index,
    may_enter,
    pick,
    run_histories,
)
from tests.site.doors import Script, Site

SERVER = "server"
DOORS = ("front", "lab")
at_door = st.sampled_from(DOORS)


@dataclass
class Taking:
    facts: set
    known_at: set
    only_at: str | None = None
    slot: tuple = ()
    """Whatever a door enrols for this, without knowing of the taking, is taken too."""


class TwoDoors(RuleBasedStateMachine):
    server = None
    steps = 0

    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        folder = Path(tempfile.mkdtemp())
        self.cleanup.callback(shutil.rmtree, folder)
        self.site = site = Site(self.server, folder, self.cleanup)
        self.doors = {"front": site.new_door().init("front"), "lab": site.new_door().join("lab")}
        self.secrets = {}
        for name, door in self.doors.items():
            self.secrets[name] = door.run("backup now")["recovery_secret"]
            door.stop()
            door.start()
        self.ledger = Ledger()
        self.ledger.ever.add(Fact("rule", "members", "default"))
        self.takings = []
        self.dump = None
        self.cut = set()
        self.held = dict.fromkeys(DOORS, frozenset())
        self.faults = dict.fromkeys(DOORS, frozenset())
        self.office = self.cleanup.enter_context(ExitStack())
        self.connect()

    def teardown(self):
        self.cleanup.close()

    def connect(self):
        self.office.close()
        login = parse_login(f"{self.site.url}?sslmode=disable", self.server.password, None)
        office = self.office.enter_context(open_office(login, "laptop", print))
        self.context = in_office(Context(office.store, None, Script()), office)

    def at_site(self, line):
        """From a laptop, so that it works whichever doors are cut off."""
        with suppress(VeingateError):
            return run(line.split(), self.context).data
        return None

    def site_facts(self):
        people = self.context.store.people.where()
        facts = {Fact("exists", person.id) for person in people}
        facts |= {Fact("card", person.id, "", person.card) for person in people}
        facts |= {Fact("begun", person.id) for person in people if has_begun(person)}
        return facts | {Fact("member", p.id, group) for p in people for group in p.groups}

    def apply(self, change, slot=()):
        if (reply := self.at_site(change.line)) is not None:
            self.takings.append(Taking(set(change.takes), {SERVER}, slot=slot))
            self.give(change.gives)
        return reply

    def give(self, facts, only_at=None):
        self.ledger.ever |= facts
        for taking in self.takings:
            if taking.only_at == only_at:
                taking.facts -= facts

    def granted_at(self, name):
        return self.ledger.granted_by(self.doors[name].store)

    def sync(self):
        linked = {*DOORS} - self.cut
        for name in sorted(linked) * 2:
            self.doors[name].sync()
        for taking in self.takings:
            if not taking.only_at and taking.known_at & {SERVER, *linked}:
                taking.known_at |= {SERVER, *linked}

    @initialize()
    def start_with_two_members_and_a_dump(self):
        self.at_site("group add lab")
        self.give({Fact("rule", "lab", self.at_site("rule add lab always")["rule"])})
        for number in range(2):
            self.add_person()
            for what in ("join", "card"):
                self.give_at_site(what, number, 0)
            self.enrol("front", number, "R", with_pin=True)
            self.sync()
            self.issue_code(number)
        self.sync()
        self.dump_server()

    @rule()
    def add_person(self):
        who = self.ledger.fresh()
        self.apply(Change(f"person add {who} Pat", gives=self.ledger.newcomer(who)))

    @rule(what=TAKINGS, number=index)
    def take_at_site(self, what, number):
        if person := pick(facts := self.site_facts(), "exists", number):
            slot = ({"withdraw": "hand", "pin": "pin"}.get(what), person.subject)
            self.apply(self.ledger.taking(what, person.subject, facts), slot)

    @rule(what=GIVINGS, number=index, choice=index)
    def give_at_site(self, what, number, choice):
        if person := pick(facts := self.site_facts(), "exists", number):
            lasting = self.ledger.of(person.subject, "lasts")
            last_day = str(self.context.store.people.get(person.subject).valid_until or "none")
            facts |= {fact for fact in lasting if fact.slot <= last_day}
            self.apply(self.ledger.giving(what, person.subject, facts, choice))

    @rule(number=index)
    def replace_pin(self, number):
        if person := pick(self.site_facts(), "exists", number):
            who = person.subject
            reply = self.apply(
                Change(f"person pin {who}", self.ledger.of(who, "pin")), ("pin", who)
            )
            self.give({Fact("pin", who, "", reply["pin"])})

    @rule(number=index)
    def issue_code(self, number):
        if person := pick(self.site_facts(), "exists", number):
            self.at_site(f"enrol code {person.subject}")

    @rule()
    def add_or_remove_a_rule(self):
        if added := self.at_site("rule add members daily 00:00-12:00"):
            self.give({Fact("rule", "members", added["rule"])})
        else:
            (key,) = {rule.key for rule in self.context.store.policy.rules(["members"])} - {
                "default"
            }
            self.apply(Change(f"rule remove {key}", {Fact("rule", "members", key)}))

    @rule(name=at_door, number=index, side=st.sampled_from("LR"), with_pin=st.booleans())
    def enrol(self, name, number, side, with_pin):
        if name not in self.cut:
            self.issue_code(number)
            self.sync()
        if not (person := pick(self.granted_at(name), "exists", number)):
            return
        who, new, door = person.subject, self.ledger.fresh(), self.doors[name]
        hand = Fact("hand", who, side, new)
        facts = {hand, *[Fact("pin", who, "", new)] * with_pin}
        try:
            person, hands = door.store.people.get(who), {side: f"{side} {new}".encode()}
            door.store.enrolment.save(person, Consent.ACCEPTED, "1", hands, new * with_pin or None)
        except VeingateError:
            return
        replaced = self.ledger.of(who, "hand", slot=side)
        replaced |= self.ledger.of(who, "pin") if with_pin else set()
        self.takings.append(Taking(set(replaced), set()))
        self.ledger.ever |= facts
        self.held[name] |= facts
        for taking in self.takings:
            if name not in taking.known_at:
                taking.facts |= {fact for fact in facts if fact[:2] == taking.slot}

    @rule(
        name=at_door, number=index, what=st.sampled_from(["withdraw", "pin"]), first=st.booleans()
    )
    def enrol_offline_while_the_site_takes_away(self, name, number, what, first):
        if name not in self.cut:
            self.issue_code(number)
            self.sync()
            self.pull_or_plug_the_cable(name)
        steps = [
            partial(self.enrol, name, number, "L", True),
            partial(self.take_at_site, what, number),
        ]
        for step in steps if first else reversed(steps):
            step()

    @precondition(lambda site: site.cut)
    @rule(what=TAKINGS, door=index, number=index)
    def take_at_a_cut_off_door(self, what, door, number):
        name = sorted(self.cut)[door % len(self.cut)]
        if person := pick(facts := self.granted_at(name), "exists", number):
            change = self.ledger.taking(what, person.subject, facts)
            if change.takes:
                self.doors[name].run(change.line)
                self.takings.append(Taking(set(change.takes), {name}, only_at=name))

    @rule(name=at_door, number=index)
    def undo_at_a_door(self, name, number):
        if person := pick(self.granted_at(name), "exists", number):
            with suppress(VeingateError):
                self.doors[name].run(f"revocation undo {person.subject}")
                self.give(self.ledger.of(person.subject), only_at=name)

    @rule(name=at_door)
    def confirm_for_every_door(self, name):
        if name not in self.cut:
            assert self.at_site(f"site revocations --door {name} --confirm") is not None
            for taking in self.takings:
                if taking.only_at == name:
                    taking.only_at, taking.known_at = None, {SERVER}

    @rule(name=at_door)
    def pull_or_plug_the_cable(self, name):
        self.cut ^= {name}
        self.doors[name].cut_off() if name in self.cut else self.doors[name].reconnect()

    @rule()
    def dump_server(self):
        self.site.back_up()
        self.dump = [taking for taking in self.takings if SERVER in taking.known_at]

    @rule()
    def restore_server(self):
        for name in {*DOORS} - self.cut:
            self.doors[name].cut_off()
        self.site.restore()
        for name in {*DOORS} - self.cut:
            self.doors[name].cable.cut = False
        self.connect()
        for taking in self.takings:
            if not any(taking is kept for kept in self.dump):
                taking.known_at.discard(SERVER)

    @rule(name=at_door)
    def back_up_door(self, name):
        self.doors[name].run("backup now")

    @rule(name=at_door, number=index)
    def restore_door(self, name, number):
        door = self.doors[name]
        names = [kept["name"] for kept in door.run("backup list")]
        door.run(f"backup restore {names[number % len(names)]} --yes", self.secrets[name])
        self.held[name] = frozenset()

    @rule(name=at_door, how=st.sampled_from(["", *HARMS]), place=index)
    def lose_power(self, name, how, place):
        door = self.doors[name]
        with door.store.database.sole_writer():
            take_image(door.folder)
        door.stop()
        use_image(door.folder)
        harm(door.folder, how, place)
        door.start()
        with suppress(VeingateError):
            door.run("store check")
        if door.store.database.damage:
            self.restore_door(name, place)

    def logged_faults(self, door):
        with door.store.database.reading() as db:
            return set(db.scalars(text("SELECT hash FROM events WHERE kind = 'fault'")))

    @invariant()
    def no_door_admits_whom_it_knows_to_be_out_or_loses_anything_in_silence(self):
        TwoDoors.steps += 1
        self.sync()
        ever_taken = set().union(*(taking.facts for taking in self.takings))
        for name, door in self.doors.items():
            granted = self.granted_at(name)
            known = [taking.facts for taking in self.takings if name in taking.known_at]
            allowed = self.ledger.ever.difference(*known)
            assert not granted - allowed, f"access came back at {name}"
            for who in {fact.subject for fact in granted if fact.kind == "exists"}:
                assert may_enter(who, allowed) or not door.store.decide(who, Factors.HAND).allowed
            gone = {fact.subject for fact in ever_taken if fact.kind == "exists"}
            lost = {f for f in self.held[name] - granted - ever_taken if f.subject not in gone}
            before, self.faults[name] = self.faults[name], self.logged_faults(door)
            assert not lost or self.faults[name] - before, f"{name} lost this in silence"
            self.held[name] = granted
        if not self.cut:
            apart = {f.subject for taking in self.takings if taking.only_at for f in taking.facts}
            assert {fact.subject for fact in self.held["front"] ^ self.held["lab"]} <= apart


def test_no_history_of_a_site_lets_the_wrong_person_in_or_loses_anything(postgres, monkeypatch):
    monkeypatch.setattr(TwoDoors, "server", postgres)
    run_histories(TwoDoors, monkeypatch, histories=4, steps=50)
    print(f"{TwoDoors.steps:,} steps")
