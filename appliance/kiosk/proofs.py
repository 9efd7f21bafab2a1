"""Dialogues that establish who someone is. Each returns a `Proof`, or the view that refuses."""

import math
from dataclasses import dataclass, replace

from appliance.access.door_messages import Cue
from appliance.access.person import Person
from appliance.access.rules import Factors
from appliance.biometrics.matching.decision import Decision, Outcome
from appliance.biometrics.retry import Hint
from appliance.kiosk import paces
from appliance.kiosk.desk import Desk
from appliance.kiosk.prompts import SIGNED_IN_S, Dialogue, Prompt, hold, read_digits, read_number
from appliance.kiosk.view import Screen, View
from appliance.scanner.messages import Answer, Decided, NotLive, Unusable, Verify
from appliance.store.audit import Entry, Kind

ALARMING_RUN = 10
REFUSED_HANDS = {
    Outcome.NO_MATCH: "hand not recognised",
    Outcome.NEEDS_ID: "hand not recognised without an ID",
    Outcome.AMBIGUOUS: "hand matches two people",
}


@dataclass(frozen=True)
class Proof:
    person: Person
    factors: Factors
    at_s: float
    decision: Decision | None = None


def from_hand(desk: Desk, answer: Answer, claimed: Person | None = None) -> Proof | View:
    view = View(Screen.NOT_RECOGNISED)
    match answer:
        case Unusable(hint=hint):
            return View(Screen.TRY_AGAIN, note=hint)
        case Decided(decision=Decision(Outcome.MATCH, str(person_id)) as decision):
            person = desk.store.people.find(person_id)
            # The scanner's gallery may lag behind an erasure.
            if person and desk.store.hands.belongs_to(decision.hand_id or "", person):
                return Proof(person, Factors.HAND, answer.captured_at_s, decision)
            entry = Entry(Kind.FAILED, "hand no longer enrolled")
        case Decided(decision=Decision(advice=Hint() as advice) as decision):
            # It was compared, so it counts as a guess, or a bad placement would be a free one.
            entry = Entry(Kind.FAILED, f"hand hard to read ({advice})", score=decision.score)
            view = View(Screen.TRY_AGAIN, note=advice)
        case Decided(decision=decision):
            entry = Entry(Kind.FAILED, REFUSED_HANDS[decision.outcome], score=decision.score)
        case NotLive(spoof=spoof):
            entry = Entry(Kind.FAILED, f"not a live hand ({spoof})")
        case _:
            raise TypeError(f"{answer} does not answer an attempt to enter")
    desk.store.audit.record(replace(entry, person=claimed))
    desk.failures.note(paces.HANDS)
    if desk.failures.count(paces.HANDS) == ALARMING_RUN:
        desk.record(Kind.ALARM, f"{ALARMING_RUN} hands refused in a row")
    return view


def for_number(desk: Desk, number: str) -> Dialogue[Proof | View]:
    """ID + PIN or ID + hand. Nothing here tells whether the number is anybody's."""
    yield from hold(desk.failures.wait_s(paces.KEYPAD))
    person = desk.store.people.by_number(number)
    tries = paces.of_id(number, person)
    if refusal := _too_many(desk, tries, person):
        return refusal
    prompt = Prompt(View(Screen.PIN_OR_HAND), Verify(0, person.id if person else ""))
    shown = yield from _until_usable(prompt)
    proof = _check(desk, shown, person, tries)
    if isinstance(proof, View):
        desk.failures.note(paces.KEYPAD)
    return proof


def second_factor(desk: Desk, first: Proof) -> Dialogue[Proof | View]:
    person = first.person
    by_pin = first.factors is Factors.HAND
    if not (person.has_pin if by_pin else person.sides):
        desk.record(Kind.DENIED, f"needs a {'PIN' if by_pin else 'hand'} too, and has none", person)
        return View(Screen.NOT_ALLOWED, note="no_pin" if by_pin else "no_enrolled_hand")
    tries = paces.of_second_factor(person)
    if refusal := _too_many(desk, tries, person):
        return refusal
    prompt = Prompt(View(Screen.PIN), cue=Cue.ACCEPTED, patience_s=SIGNED_IN_S)
    shown: str | Answer = ""
    if by_pin:
        shown = yield from read_number(prompt, secret=True)
    else:
        prompt = replace(prompt, view=View(Screen.HAND), mode=Verify(0, person.id))
        while isinstance(shown, str):
            shown = yield from _until_usable(prompt)
            prompt = replace(prompt, cue=None)
    second = _check(desk, shown, person, tries)
    if isinstance(second, View):
        return second
    return Proof(person, Factors.BOTH, second.at_s, first.decision or second.decision)


def _until_usable(prompt: Prompt) -> Dialogue[str | Answer]:
    while isinstance(shown := (yield from read_digits(prompt, secret=True)), Unusable):
        prompt = replace(prompt, view=replace(prompt.view, note=shown.hint), cue=Cue.RETRY)
    return shown


def _too_many(desk: Desk, tries: str, person: Person | None) -> View | None:
    if not (wait_s := desk.failures.wait_s(tries)):
        return None
    desk.record(Kind.FAILED, "too many tries", person)
    return View(Screen.TOO_MANY_TRIES, wait_s=math.ceil(wait_s))


def _check(desk: Desk, shown: str | Answer, person: Person | None, tries: str) -> Proof | View:
    proof: Proof | View
    if isinstance(shown, str):
        desk.failures.charge(tries)
        if desk.store.pins.check(person, shown) and person:
            proof = Proof(person, Factors.PIN, desk.clock())
        else:
            desk.record(Kind.FAILED, "wrong PIN" if person else "unknown ID", person)
            return View(Screen.WRONG_PIN)
    else:
        proof = from_hand(desk, shown, person)
    if isinstance(proof, Proof):
        desk.failures.clear(tries)
    else:
        desk.failures.note(tries)
    return proof
