"""A sample of every state of the page, and a server that shows any of them."""

from contextlib import contextmanager
from dataclasses import asdict

from appliance.biometrics.finding.silhouette import find_silhouette
from appliance.biometrics.pose import Pose
from appliance.kiosk.texts import load_texts
from appliance.kiosk.view import Display, Screen, View
from appliance.kiosk.web.handover import publish_address
from appliance.kiosk.web.server import serve_page
from appliance.kiosk.web.stream import Stream
from hw_sim.hands.render import render_hand

LONG_NAME = "María del Carmen Guadalupe Wolfeschlegelsteinhausen-Featherstonehaugh de la Cruz"
PLACING = {"side": "L", "steps": 4, "choices": ("pin_instead",)}
DETAILS = {
    Screen.TRY_AGAIN: {"note": "pull_back_sleeve"},
    Screen.TOO_MANY_TRIES: {"wait_s": 240},
    Screen.PLEASE_WAIT: {"wait_s": 8},
    Screen.ID: {"typed": "104217"},
    Screen.PIN_OR_HAND: {"typed": "••••"},
    Screen.CODE: {"typed": "12345678901234567890"},
    Screen.NOTICE: {"name": "Ada Lovelace", "choices": ("accept", "decline")},
    Screen.WHICH_HAND: {"choices": ("left", "right")},
    Screen.PLACE: PLACING,
    Screen.PROVE: PLACING | {"step": 3, "note": "not_proven"},
    Screen.HAND_SAVED: {"side": "R", "choices": ("other_hand", "set_pin", "finish")},
    Screen.OFFER_PIN: {"note": "too_faint", "choices": ("set_pin", "try_hand")},
    Screen.NEW_PIN: {"note": "bad_pin"},
    Screen.ENROLMENT_STOPPED: {"note": "code_gone"},
    Screen.ENROLLED: {"number": "104217"},
    Screen.WITHDRAW_CONFIRM: {"note": "only_way_in", "choices": ("keep", "erase")},
}


def every_state():
    def shown(screen, view=None, **around):
        view = View(screen, **(DETAILS.get(screen, {}) | (view or {})))
        return Display(view, **({"scanner_ready": True} | around))

    def hand(pose=Pose.FIST):
        outline = find_silhouette(render_hand(3, pose=pose).image).outline()
        return {"hand_present": True, "outline": tuple(outline)}

    return {screen.value: shown(screen) for screen in Screen} | {
        "scanning": shown(Screen.IDLE, **hand()),
        "hint": shown(Screen.IDLE, hint="centre", **hand(Pose.OPEN)),
        "hand_wait": shown(Screen.IDLE, hand_wait_s=2, **hand()),
        "lift": shown(Screen.PLACE, {"step": 1}, hand_answered=True, **hand()),
        "place_again": shown(Screen.PLACE, {"step": 2}, scanner_ready=False),
        "welcome_by_name": shown(Screen.WELCOME, {"name": "Ada Lovelace"}),
        "welcome_long_name": shown(Screen.WELCOME, {"name": LONG_NAME}),
    }


class Showcase:
    def __init__(self):
        self.display = Display(View(Screen.IDLE))
        self.stream = Stream(self._read)
        self.before_reading = lambda: None
        self.pressed = []
        self.url = ""

    def _read(self):
        self.before_reading()
        return asdict(self.display)

    def show(self, display):
        self.display = display
        self.stream.wake()

    def press(self, key):
        self.pressed.append(key)
        return True


@contextmanager
def showcase(folder, texts=None):
    case = Showcase()
    with serve_page(0, folder / "url", load_texts(texts), case.stream, case.press) as url:
        case.url = url
        publish_address(url, folder / "url")
        yield case
