"""The flow on a real store, in virtual time, with a scripted scanner and a recording door.

A hand is a word. Its shots and its template are that word, and it matches only itself.
"""

from sqlalchemy import select

from appliance.access.rules import Factors, Rule
from appliance.access.schedule import parse_schedule
from appliance.biometrics.matching.decision import Decision, Outcome
from appliance.biometrics.retry import Hint
from appliance.kiosk.desk import Desk
from appliance.kiosk.flow import Flow
from appliance.kiosk.ports import Opening
from appliance.kiosk.view import KEYS
from appliance.scanner import messages as m
from appliance.settings.kiosk import KioskSettings
from appliance.store import models
from appliance.store.enrolment import Consent
from appliance.store.people import new_person

NOTICE_VERSION = "7-abcd"


class RecordingDoor:
    def __init__(self):
        self.answer = Opening.RELEASED
        self.opened_for = []
        self.cues = []
        self.busy = False

    def admit(self, entrant):
        if self.answer is Opening.RELEASED:
            self.opened_for.append(entrant.person_id)
        return self.answer

    def cue(self, cue):
        self.cues.append(cue)

    def show_busy(self, busy):
        self.busy = busy


class Lobby:
    def __init__(self, store):
        self.store = store
        self.door = RecordingDoor()
        self.now_s = 1000.0
        self.restart()

    def restart(self, **settings):
        self.mode, self.requests = m.Pause(0), []
        desk = Desk(KioskSettings(**settings), self.store, self.door, NOTICE_VERSION, self.clock)
        self.flow = Flow(desk, self)
        self.report(m.Ready(), m.Health({}, m.LivenessState.COMMISSIONED))

    def clock(self):
        return self.now_s

    def send(self, command):
        if isinstance(command, m.Mode):
            self.mode = command
        else:
            self.requests.append(command)

    @property
    def view(self):
        return self.flow.display().view

    @property
    def screen(self):
        return self.view.screen

    def wait(self, seconds):
        self.now_s += seconds
        self.flow.tick()

    def press(self, *keys):
        for word in keys:
            for key in [word] if word in KEYS else word:
                self.flow.press(key)
                self.flow.tick()
        return self.screen

    def type(self, *numbers):
        for number in numbers:
            self.press(number, "enter")
        return self.screen

    def choose(self, *choices):
        for choice in choices:
            self.press(str(self.view.choices.index(choice) + 1))
        return self.screen

    def report(self, *reports):
        for report in reports:
            self.flow.report(report)
            self.flow.tick()
        return self.screen

    def place(self, *hands):
        """Each hand waits on the scanner until it is scanned."""
        for hand in hands:
            self.report(m.HandArrived())
            while isinstance(self.mode, m.Pause):
                self.wait(0.05)
            self.report(self._answer(hand))
            while self.requests:
                self.report(self._merged(self.requests.pop(0)))
            self.report(m.HandLeft())
        return self.screen

    def decided(self, outcome, person_id=None, hand_id=None):
        return m.Decided(self.mode.turn, Decision(outcome, person_id, hand_id, 6.5), self.now_s)

    def add(self, person_id, name="Ada Lovelace", hand=None, pin=None, **details):
        person = self.store.people.add(new_person(person_id, name, **details))
        if hand or pin:
            self.code_for(person_id)
            hands = {"R": hand.encode()} if hand else None
            self.store.enrolment.save(person, Consent.ACCEPTED, "1", hands, pin)
        return self.store.people.get(person_id)

    def code_for(self, person_id, valid_s=3600):
        return self.store.enrolment.issue_codes([self.store.people.get(person_id)], valid_s)[0][0]

    def require(self, factors=Factors.ANY, schedule="always"):
        for rule in self.store.policy.rules():
            self.store.policy.remove_rule(rule.key)
        self.store.policy.add_rule(Rule("", "members", None, parse_schedule(schedule), factors))

    def hands(self):
        return sorted((hand.person_id, hand.template.decode()) for hand in self._gallery())

    def events(self):
        events = models.events.c
        with self.store.database.reading() as db:
            rows = db.execute(select(events.kind, events.detail).order_by(events.at_us))
            return [tuple(row) for row in rows]

    def _gallery(self):
        return list(self.store.hands.load(self.store.hands.ids()))

    def _answer(self, hand):
        if isinstance(hand, Hint | m.Spoof):
            return (m.NotLive if isinstance(hand, m.Spoof) else m.Unusable)(self.mode.turn, hand)
        if isinstance(hand, Decision):
            return m.Decided(self.mode.turn, hand, self.now_s)
        known = [known for known in self._gallery() if known.template == hand.encode()]
        match self.mode:
            case m.Enrol(turn):
                return m.ShotTaken(turn, hand.encode())
            case m.Prove(template=template):
                return self.decided(
                    Outcome.MATCH if template == hand.encode() else Outcome.NO_MATCH
                )
            case m.Verify(person_id=person_id):
                known = [one for one in known if one.person_id == person_id]
        if not known:
            return self.decided(Outcome.NO_MATCH)
        return self.decided(Outcome.MATCH, known[0].person_id, known[0].hand_id)

    def _merged(self, request):
        if len(set(request.shots)) > 1:
            return m.ShotsMerged(request.turn, None)
        template = request.shots[0]
        owners = {hand.person_id for hand in self._gallery() if hand.template == template}
        return m.ShotsMerged(
            request.turn, template, min(owners - {request.person_id}, default=None)
        )
