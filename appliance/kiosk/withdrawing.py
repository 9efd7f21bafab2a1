"""A person erases their own hand data. No rule is asked: someone suspended may do it too."""

from appliance.access.door_messages import Cue
from appliance.kiosk import proofs
from appliance.kiosk.desk import Desk
from appliance.kiosk.prompts import SIGNED_IN_S, Dialogue, Prompt, choose, read_digits
from appliance.kiosk.view import Screen, View
from appliance.scanner.messages import Identify
from appliance.store.audit import Kind
from appliance.store.database import AT_THE_DOOR_WAIT_S
from appliance.store.secrets import SITE


def withdraw(desk: Desk) -> Dialogue[View | None]:
    prompt = Prompt(View(Screen.WITHDRAW_ID), Identify(0), patience_s=SIGNED_IN_S)
    shown = yield from read_digits(prompt)
    if isinstance(shown, str):
        proof = yield from proofs.for_number(desk, shown)
    else:
        proof = proofs.from_hand(desk, shown)
    if isinstance(proof, View):
        return proof
    person = proof.person
    question = View(
        Screen.WITHDRAW_CONFIRM,
        note="" if person.has_pin else "only_way_in",
        choices=("keep", "erase"),
    )
    if (yield from choose(Prompt(question, cue=Cue.ACCEPTED, patience_s=SIGNED_IN_S))) == "keep":
        return None

    def erase() -> None:
        desk.store.enrolment.withdraw(person)
        desk.record(Kind.ENROLMENT, f"withdrew hand data, shown by {proof.factors}", person)

    desk.store.revocations.insist(erase, AT_THE_DOOR_WAIT_S)
    return View(Screen.WITHDRAWN, note="other_doors" if desk.store.secrets.has(SITE) else "")
