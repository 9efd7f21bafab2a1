from dataclasses import replace
from datetime import date

import pytest

from appliance.access.door_messages import Cue, Refusal
from appliance.access.rules import Factors
from appliance.biometrics.matching.decision import Outcome
from appliance.biometrics.retry import Hint
from appliance.kiosk.ports import Opening
from appliance.scanner import messages as m

PIN = "804617"


@pytest.fixture
def ada(lobby):
    return lobby.add("42", hand="ada", pin=PIN)


def test_a_known_hand_opens_once_and_the_welcome_passes(lobby, ada):
    assert lobby.place("ada") == "welcome"
    assert lobby.view.name == ""
    lobby.wait(3)
    assert lobby.screen == "idle"
    assert lobby.door.opened_for == ["42"]
    assert lobby.events() == [("granted", "hand")]


def test_the_next_hand_ends_the_welcome(lobby, ada):
    lobby.place("ada")
    assert lobby.report(m.HandArrived()) == "idle"


def test_names_are_shown_only_when_asked_for(lobby, ada):
    lobby.restart(show_names=True)
    lobby.place("ada")
    assert lobby.view.name == "Ada Lovelace"


@pytest.mark.parametrize(
    ("shown", "screen", "cue", "events"),
    [
        ("eve", "not_recognised", Cue.DENIED, [("failed", "hand not recognised")]),
        (m.Spoof.FLAT, "not_recognised", Cue.DENIED, [("failed", "not a live hand (flat)")]),
        (Hint.CLOSER, "try_again", Cue.RETRY, []),
    ],
)
def test_anything_else_opens_nothing(lobby, ada, shown, screen, cue, events):
    assert lobby.place(shown) == screen
    assert (lobby.door.opened_for, lobby.door.cues, lobby.events()) == ([], [cue], events)


def test_a_hand_that_matches_two_people_is_refused(lobby, ada):
    assert lobby.report(lobby.decided(Outcome.AMBIGUOUS)) == "not_recognised"


def test_a_hand_that_only_the_scanner_still_knows_is_refused(lobby, ada):
    (hand_id,) = lobby.store.hands.ids()
    lobby.store.enrolment.withdraw(ada)
    assert lobby.report(lobby.decided(Outcome.MATCH, "42", hand_id)) == "not_recognised"
    assert lobby.door.opened_for == []


def test_a_doubtful_hand_is_asked_for_its_id(lobby, ada):
    assert lobby.report(lobby.decided(Outcome.NEEDS_ID)) == "needs_id"
    assert lobby.type("42") == "pin_or_hand"
    assert lobby.place(Hint.HOLD_STILL) == "pin_or_hand"
    assert lobby.place("ada") == "welcome"


def test_an_id_with_somebody_elses_hand_or_pin_is_refused(lobby, ada):
    lobby.add("43", hand="bob", pin="557301")
    lobby.type("42")
    assert lobby.place("bob") == "not_recognised"
    assert lobby.type("42", "557301") == "wrong_pin"
    assert lobby.door.opened_for == []


def test_an_unknown_id_looks_like_a_known_one(lobby, ada):
    def views(number):
        seen = []
        for _ in range(6):
            lobby.type(number)
            seen.append(lobby.view)
            lobby.press("1", "enter")
            seen.append(lobby.view)
        lobby.press("cancel")
        lobby.wait(3600)
        return seen

    assert views("42") == views("77")


def test_a_pin_is_never_displayed_and_can_be_corrected(lobby, ada):
    lobby.type("42")
    lobby.press("80469", "back")
    assert lobby.view.typed == "••••"
    assert lobby.type("17") == "welcome"


def test_pins_work_with_a_dead_camera(lobby, ada):
    assert lobby.report(m.Health({m.Fault.CAMERA: "dead"}, m.LivenessState.OFF)) == "pin_only"
    assert lobby.type("42", PIN) == "welcome"
    lobby.flow.scanner_lost()
    assert lobby.type("42", PIN) == "welcome"


@pytest.mark.parametrize("bar", [{"suspended": True}, {"valid_until": date(2001, 1, 1)}])
def test_the_rules_hold_for_every_way_in(lobby, ada, bar):
    lobby.store.people.update(replace(ada, **bar))
    assert lobby.place("ada") == "not_allowed"
    assert lobby.type("42", PIN) == "not_allowed"
    lobby.type("42")
    assert lobby.place("ada") == "not_allowed"
    assert lobby.door.opened_for == []
    assert [kind for kind, _ in lobby.events()] == ["denied"] * 3


def test_hand_and_pin_in_either_order(lobby, ada):
    lobby.require(Factors.BOTH)
    assert lobby.place("ada") == "pin"
    assert lobby.type("111111") == "wrong_pin"
    assert lobby.type("42", PIN) == "hand"
    assert lobby.type(PIN) == "hand"
    assert lobby.place("eve") == "not_recognised"
    assert lobby.door.opened_for == []
    lobby.place("ada")
    assert lobby.type(PIN) == "welcome"
    lobby.type("42", PIN)
    assert lobby.place("ada") == "welcome"
    assert lobby.events()[-2:] == [("granted", "hand+pin")] * 2


def test_a_first_factor_does_not_wait_for_the_next_person(lobby, ada):
    lobby.require(Factors.BOTH)
    lobby.place("ada")
    lobby.wait(15)
    assert lobby.type(PIN) == "pin_or_hand"
    assert lobby.door.opened_for == []


def test_a_suspension_between_the_factors_holds(lobby, ada):
    lobby.require(Factors.BOTH)
    lobby.place("ada")
    lobby.store.people.update(replace(ada, suspended=True))
    assert lobby.type(PIN) == "not_allowed"


def test_someone_without_the_second_factor_is_told(lobby):
    lobby.add("43", hand="bob")
    lobby.require(Factors.BOTH)
    assert (lobby.place("bob"), lobby.view.note) == ("not_allowed", "no_pin")


@pytest.mark.parametrize(
    ("bar", "idle", "answer"),
    [
        (Refusal.LOCKDOWN, "lockdown", "not_allowed"),
        (Refusal.TAMPER, "out_of_service", "out_of_service"),
    ],
)
def test_a_visitors_use_is_not_spent_at_a_barred_door(lobby, bar, idle, answer):
    lobby.add("9", pin=PIN, uses_left=1)
    lobby.flow.show_bar(bar)
    assert lobby.screen == idle
    assert lobby.type("9", PIN) == answer
    lobby.flow.show_bar(None)
    assert lobby.type("9", PIN) == "welcome"
    assert lobby.type("9", PIN) == "not_allowed"


@pytest.mark.parametrize(
    ("answer", "screen", "kind"),
    [
        (Refusal.LOCKDOWN, "not_allowed", "denied"),
        (Refusal.TAMPER, "out_of_service", "denied"),
        (Refusal.EXPIRED, "try_again", "denied"),
        (Opening.UNDELIVERED, "out_of_service", "denied"),
        (Opening.SENT_TO_PANEL, "sent_to_panel", "granted"),
    ],
)
def test_welcome_is_shown_only_if_the_door_opened(lobby, ada, answer, screen, kind):
    lobby.door.answer = answer
    assert lobby.place("ada") == screen
    assert lobby.events() == [(kind, f"hand: {answer}")]


@pytest.mark.parametrize("keys", [["4"], ["enrol", "123"]])
def test_a_keypad_left_half_typed_blocks_no_hand(lobby, ada, keys):
    screen = lobby.press(*keys)
    assert lobby.place(Hint.NO_HAND) == screen
    assert lobby.place("ada") == "welcome"


def test_an_answer_to_an_earlier_question_is_dropped(lobby, ada):
    lobby.type("42")
    late = lobby.decided(Outcome.MATCH, "42", *lobby.store.hands.ids())
    lobby.press("cancel")
    assert lobby.report(late) == "try_again"
    assert lobby.door.opened_for == []


def test_a_restarted_scanner_is_told_its_mode(lobby, ada):
    lobby.flow.scanner_lost()
    lobby.type("42")
    lobby.report(m.Ready())
    assert lobby.place("ada") == "welcome"
    assert lobby.events() == [("granted", "hand")]


def test_a_full_disk_lets_hands_in_and_refuses_pins(lobby, ada, fill_disk):
    fill_disk()
    assert lobby.place("eve", "ada") == "welcome"
    assert lobby.type("42", PIN) == "out_of_service"
    assert lobby.door.opened_for == ["42"]


def test_a_damaged_store_is_out_of_service(lobby, ada):
    match = lobby.decided(Outcome.MATCH, "42", *lobby.store.hands.ids())
    lobby.store.database.mark_damaged("the database is damaged")
    assert lobby.screen == "out_of_service"
    assert lobby.report(match) == "out_of_service"
    assert lobby.door.opened_for == []


def test_withdrawal_by_hand_or_pin_erases_only_when_confirmed(lobby, ada):
    lobby.add("43", hand="bob", suspended=True)
    lobby.press("withdraw")
    assert lobby.place("eve") == "not_recognised"
    lobby.press("withdraw")
    lobby.place("bob")
    assert lobby.view.note == "only_way_in"
    assert lobby.choose("keep") == "idle"
    assert len(lobby.hands()) == 2
    lobby.press("withdraw")
    lobby.place("bob")
    assert lobby.choose("erase") == "withdrawn"
    lobby.press("withdraw")
    lobby.type("42", PIN)
    lobby.choose("erase")
    assert (lobby.hands(), lobby.door.opened_for) == ([], [])
    assert lobby.store.enrolment.consents(ada)[-1]["answer"] == "withdrawn"
    assert lobby.type("42", PIN) == "welcome"
