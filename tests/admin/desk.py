"""A real store behind the command table, with a settable clock and a door that only listens."""

import io
import json
from datetime import datetime
from types import SimpleNamespace

from appliance.access.door_messages import DoorStatus, Lockdown, Refusal
from appliance.access.rules import Factors
from appliance.admin.console.session import split_words
from appliance.admin.context import Appliance, Context
from appliance.admin.dispatch import run
from appliance.admin.errors import CommandError
from appliance.settings.store import StoreSettings
from appliance.store.clock import DeviceClock
from appliance.store.device import DeviceStore
from appliance.store.enrolment import Consent
from tests.admin.disks import harm, take_image, use_image

PASSWORD = "correct horse"
MONDAY_NOON = "2040-06-04T12:00Z"


class Time:
    def __init__(self):
        self.wall_s = datetime.fromisoformat(MONDAY_NOON).timestamp()
        self.uptime_s = 100.0

    def advance(self, seconds=0, days=0):
        self.wall_s += seconds + days * 86_400
        self.uptime_s += seconds + days * 86_400

    def go_to(self, moment):
        self.advance(datetime.fromisoformat(moment).timestamp() - self.wall_s)

    def clock(self, state, settings):
        return DeviceClock(state, settings, lambda: self.wall_s, lambda: self.uptime_s)


def store_settings(**changes):
    """With nothing of the host's that could vouch for the clock."""
    return StoreSettings(clock_synced_file="synced", clock_rtc_file="rtc", **changes)


class Door:
    def __init__(self):
        self.requests = []
        self.lockdown = False

    def ask(self, request):
        if isinstance(request, Lockdown):
            self.lockdown = request.on
        elif self.lockdown:
            return Refusal.LOCKDOWN
        self.requests.append(request)
        return None

    def status(self):
        return DoorStatus(False, self.lockdown, None, {}, frozenset(), {})


class Front:
    interactive = False
    width = None

    def __init__(self, files, answers):
        self._files = files
        self._answers = list(answers)

    def say(self, text):
        pass

    def ask(self, prompt, *, secret=False):
        return self._answers.pop(0)

    def receive_file(self, name, into, max_bytes):
        into.write(self._files[name])

    def send_file(self, name, chunks):
        self._files[name] = b"".join(chunks)


class Desk:
    def __init__(self, state, **settings):
        state.mkdir(exist_ok=True)
        self.state = state
        self.runtime = state.with_name(f"{state.name}-memory")
        self.runtime.mkdir(exist_ok=True)
        self.settings = store_settings(**settings)
        self.time = Time()
        self.door = Door()
        self.files = {}
        self.enrolments = []
        self.open()
        self.store.clock.vouch()

    def open(self):
        clock = self.time.clock(self.state, self.settings)
        self.store = DeviceStore(self.state, self.settings, clock, self.runtime)
        kiosk = SimpleNamespace(
            notice=SimpleNamespace(version="v1", text="We store your veins."),
            start_enrolment=lambda *how: self.enrolments.append(how),
            cancel_enrolment=self.enrolments.clear,
        )
        self.appliance = Appliance(
            self.store, self.door, SimpleNamespace(health=lambda: None), kiosk
        )

    def close(self):
        self.store.__exit__()

    def restart(self):
        self.close()
        self.open()

    def lose_power(self, harmed="", place=0):
        """Start again from the image of the disk, which is taken now unless there is one."""
        if not self.state.with_name("image").exists():
            take_image(self.state)
        self.close()
        use_image(self.state)
        harm(self.state, harmed, place)
        for kept in self.runtime.iterdir():
            kept.unlink()
        self.open()

    def reply(self, line, *answers, **who):
        words = split_words(line) if isinstance(line, str) else line
        return run(words, Context(self.store, self.appliance, Front(self.files, answers), **who))

    def __call__(self, line, *answers, **who):
        """The command's JSON."""
        reply = self.reply(line, *answers, **who)
        if reply.failure:
            raise CommandError(reply.failure)
        return json.loads(reply.output(True) or "null")

    def text(self, line, *answers):
        return self.reply(line, *answers).output(False)

    def enrol(self, person_id, template=b"veins", side="R"):
        code = self(f"enrol code {person_id}")["code"]
        person = self.store.enrolment.person_for(code)
        self.store.enrolment.save(person, Consent.ACCEPTED, "v1", {side: template})

    def reason(self, person_id, shown=Factors.HAND):
        return str(self.store.admit(person_id, shown).reason)

    def templates(self):
        hands = self.store.hands
        return {hand.person_id: hand.template for hand in hands.load(hands.ids())}

    def ids(self, line="person list"):
        return [person["id"] for person in self(line)]

    def import_text(self, text, options="--yes"):
        self.files["in.csv"] = text.encode() if isinstance(text, str) else text
        return self(f"import in.csv {options}")

    def disk_bytes(self):
        return b"".join(path.read_bytes() for path in self.state.iterdir() if path.is_file())


def workbook(rows, formats=None):
    import openpyxl

    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, number_format in (formats or {}).items():
        book.active[cell].number_format = number_format
    book.save(saved := io.BytesIO())
    return saved.getvalue()
