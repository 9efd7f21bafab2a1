"""From a hand or an ID to an open door."""

from appliance.access.door_messages import Cue, Refusal
from appliance.access.rules import Reason, Verdict
from appliance.biometrics.matching.decision import Outcome
from appliance.kiosk import paces, proofs
from appliance.kiosk.desk import Desk
from appliance.kiosk.ports import Entrant, Opening
from appliance.kiosk.prompts import Dialogue, Prompt, read_number
from appliance.kiosk.proofs import Proof
from appliance.kiosk.view import Screen, View
from appliance.scanner.messages import Answer, Decided
from appliance.store.audit import Entry, Kind

OPENINGS: dict[Opening | Refusal, View] = {
    Opening.SENT_TO_PANEL: View(Screen.SENT_TO_PANEL),
    Refusal.LOCKDOWN: View(Screen.NOT_ALLOWED, note="lockdown"),
    Refusal.EXPIRED: View(Screen.TRY_AGAIN),
}


def by_hand(desk: Desk, answer: Answer) -> Dialogue[View]:
    proof = proofs.from_hand(desk, answer)
    decision = answer.decision if isinstance(answer, Decided) else None
    if decision and decision.outcome is Outcome.NEEDS_ID and not decision.advice:
        return (yield from by_id(desk, Prompt(View(Screen.NEEDS_ID), cue=Cue.DENIED)))
    return (yield from _enter(desk, proof))


def by_id(desk: Desk, prompt: Prompt) -> Dialogue[View]:
    number = yield from read_number(prompt)
    return (yield from _enter(desk, (yield from proofs.for_number(desk, number))))


def _enter(desk: Desk, proof: Proof | View) -> Dialogue[View]:
    if isinstance(proof, View):
        return proof
    if desk.bar:
        # The door would refuse as well, but only after a visitor's use was spent.
        return _report(desk, proof, desk.bar)
    hand_id = proof.decision.hand_id if proof.decision else None
    verdict = desk.store.admit(proof.person.id, proof.factors, hand_id)
    if verdict.reason in (Reason.NEEDS_PIN, Reason.NEEDS_HAND):
        return (yield from _enter(desk, (yield from proofs.second_factor(desk, proof))))
    # The ID may have been erased and given to somebody else while the PIN was typed.
    if not (verdict.allowed and verdict.person and verdict.person.key == proof.person.key):
        return _refuse(desk, proof, Verdict(Reason.UNKNOWN) if verdict.allowed else verdict)
    entrant = Entrant(proof.person.id, verdict.person.card, proof.at_s)
    return _report(desk, proof, desk.door.admit(entrant))


def _refuse(desk: Desk, proof: Proof, verdict: Verdict) -> View:
    if verdict.reason is Reason.OUT_OF_SERVICE:
        _record(desk, proof, Kind.DENIED, f"{verdict.reason}: {verdict.steps[0]}")
        return View(Screen.OUT_OF_SERVICE)
    _record(desk, proof, Kind.DENIED, verdict.reason)
    return View(Screen.NOT_ALLOWED)


def _report(desk: Desk, proof: Proof, opening: Opening | Refusal) -> View:
    granted = opening in (Opening.RELEASED, Opening.SENT_TO_PANEL)
    _record(desk, proof, Kind.GRANTED if granted else Kind.DENIED, opening)
    if opening is Opening.RELEASED:
        return View(Screen.WELCOME, name=desk.shown_name(proof.person))
    return OPENINGS.get(opening, View(Screen.OUT_OF_SERVICE))


def _record(desk: Desk, proof: Proof, kind: Kind, why: str) -> None:
    detail = proof.factors if why is Opening.RELEASED else f"{proof.factors}: {why}"
    decision = proof.decision
    score, hand_id = (decision.score, decision.hand_id) if decision else (None, None)
    desk.store.audit.record(Entry(kind, str(detail), proof.person, score=score, hand_id=hand_id))
    if decision and kind is Kind.GRANTED:
        desk.failures.clear(paces.HANDS)
