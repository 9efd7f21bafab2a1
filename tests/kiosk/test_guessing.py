import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from appliance.biometrics.matching.decision import Decision, Outcome
from appliance.biometrics.retry import Hint
from appliance.kiosk.view import KEYS
from appliance.scanner.messages import Pause, Spoof

PIN = "804617"


@pytest.fixture(autouse=True)
def people(lobby):
    lobby.add("42", hand="ada", pin=PIN)
    lobby.add("43", hand="bob", pin="557301")


def seconds_for(lobby, action):
    start_s = lobby.now_s
    action()
    return lobby.now_s - start_s


def try_pin(lobby, number, pin):
    if lobby.type(number) == "please_wait":
        lobby.wait(lobby.view.wait_s)
    return lobby.type(pin) if lobby.screen == "pin_or_hand" else lobby.screen


def test_a_run_of_strangers_delays_the_next_hand_by_two_seconds(lobby):
    assert seconds_for(lobby, lambda: lobby.place(*["eve"] * 10)) == 0
    assert seconds_for(lobby, lambda: lobby.place(*["eve"] * 60)) > 100
    assert lobby.events().count(("alarm", "10 hands refused in a row")) == 1
    lobby.restart()
    assert 1.9 < seconds_for(lobby, lambda: lobby.place("ada")) < 2.1
    assert lobby.door.opened_for == ["42"]
    assert seconds_for(lobby, lambda: lobby.place("eve", "bob")) == 0


@pytest.mark.parametrize("outcome", [Outcome.NO_MATCH, Outcome.NEEDS_ID])
def test_a_badly_placed_hand_gets_advice_and_still_counts_as_a_guess(lobby, outcome):
    sleeved = Decision(outcome, advice=Hint.PULL_BACK_SLEEVE)
    assert (lobby.place(sleeved), lobby.view.note) == ("try_again", "pull_back_sleeve")
    assert lobby.events() == [("failed", "hand hard to read (pull_back_sleeve)")]
    assert seconds_for(lobby, lambda: lobby.place(*[sleeved] * 20)) > 10


def test_strangers_hands_do_not_delay_a_pin(lobby):
    lobby.place(*["eve"] * 20)
    assert isinstance(lobby.mode, Pause)
    assert lobby.type("42", PIN) == "welcome"


def test_guessing_one_pin_slows_that_id_alone(lobby):
    assert [lobby.type("42", "000001") for _ in range(5)] == ["wrong_pin"] * 5
    assert (lobby.type("42"), lobby.view.wait_s) == ("too_many_tries", 15)
    assert lobby.type("43", "557301") == "welcome"
    assert lobby.place("ada") == "welcome"
    lobby.wait(14)
    lobby.restart()
    lobby.wait(14)
    assert lobby.type("42") == "too_many_tries"
    lobby.wait(1)
    assert lobby.type("42", PIN) == "welcome"
    assert lobby.type("42", "000001", "42", "000002") == "wrong_pin"


def test_the_wait_for_one_id_stops_at_five_minutes(lobby):
    waits = []
    while len(waits) < 8:
        if try_pin(lobby, "42", "000001") == "too_many_tries":
            waits.append(lobby.view.wait_s)
            lobby.wait(waits[-1])
    assert waits == [15, 30, 60, 120, 240, 300, 300, 300]


def test_one_pin_tried_on_many_ids_holds_everybody_ten_seconds_at_most(lobby):
    def spray():
        for number in range(100, 130):
            try_pin(lobby, str(number), PIN)

    assert seconds_for(lobby, spray) > 120
    lobby.restart()
    assert (lobby.type("42"), lobby.view.wait_s) == ("please_wait", 10)
    assert lobby.place("bob") == "welcome"
    assert try_pin(lobby, "42", PIN) == "welcome"
    lobby.wait(3600)
    assert list(lobby.store.counts.all().values()) == []


def test_guessed_codes_are_slowed_and_a_right_one_still_works(lobby):
    for _ in range(12):
        lobby.press("enrol")
        lobby.type("1234567890")
        lobby.wait(lobby.view.wait_s)
        assert lobby.screen == "wrong_code"
    lobby.restart()
    lobby.press("enrol")
    assert (lobby.type(lobby.code_for("42")), lobby.view.wait_s) == ("please_wait", 10)
    lobby.wait(10)
    assert lobby.screen == "notice"


KEY_RUNS = st.sampled_from([*sorted(KEYS), "42", "43", "enter", "enter"])
STRANGERS = st.sampled_from([["eve"], [Spoof.SCREEN], [Hint.CLOSER]])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(KEY_RUNS | STRANGERS | st.floats(0, 40), max_size=25))
def test_no_mashing_opens_the_door_changes_a_hand_or_shuts_people_out(lobby, actions):
    lobby.door.opened_for.clear()
    for action in actions:
        if isinstance(action, float):
            lobby.wait(action)
        else:
            lobby.place(*action) if isinstance(action, list) else lobby.press(action)
        assert lobby.screen != "out_of_service"
    assert (lobby.door.opened_for, lobby.hands()) == ([], [("42", "ada"), ("43", "bob")])
    lobby.press("cancel")
    assert lobby.place("ada") == "welcome"


def test_a_refusal_that_arrives_after_cancel_is_still_logged_and_counted(lobby):
    for _ in range(10):
        lobby.type("42")
        refusal = lobby.decided(Outcome.NO_MATCH)
        lobby.press("cancel")
        lobby.report(refusal)
    assert lobby.events().count(("failed", "hand not recognised")) == 10
    assert lobby.flow.display().hand_wait_s > 0
