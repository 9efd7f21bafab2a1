"""Makes the fixtures of format 1: `python -m tests.admin.make_format_1`.

Once format 1 is released they must never be made again, since they stand for the data of doors
in the field. The people and their hands are synthetic, and the secrets protect nothing.
"""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from appliance.biometrics.matching.enrolment import merge_shots
from appliance.biometrics.pipeline import extract
from appliance.biometrics.pose import Pose
from appliance.store.audit import Entry, Kind
from appliance.store.pins import hash_pin
from hw_sim.hands.render import render_hand
from tests.admin.desk import PASSWORD, Desk

FOLDER = Path(__file__).with_name("format_1")
STATE_FILES = ("veingate.db", "keys.json", "admins.json")
PIN = "271828"
HANDS = {"001": (1, Pose.FIST), "002": (2, Pose.OPEN), "003": (3, Pose.FIST)}
ROSTER = """id,name,groups,card,valid_until,suspended
001,Ada Example,members,12:3456,,no
002,Björn Example,night,,2040-12-31,no
003,Chen Example,members,,,yes
004,Dara Example,members,,,no
005,Erased Example,members,,,no
"""
COMMANDS = (
    "door name front",
    "zone set Europe/Berlin",
    "rule add night weekdays 22:00-06:00 --door front --factors hand+pin",
    "holiday add 2040-12-25 Christmas",
    "visitor add Visiting Example --for 30d --uses 2",
    "enrol code 004",
    "person erase 005 --yes",
)


def template_of(person_id, shot):
    person, pose = HANDS[person_id]
    return extract(render_hand(person, pose=pose, shot=shot).image)


def make():
    with tempfile.TemporaryDirectory() as state:
        with closing(Desk(Path(state))) as desk:
            desk("account add kim owner", PASSWORD)
            desk.import_text(ROSTER)
            for line in COMMANDS:
                desk(line)
            for person_id in HANDS:
                suspended = desk.store.people.get(person_id).suspended
                desk(f"person resume {person_id}")
                shots = [template_of(person_id, shot) for shot in range(3)]
                desk.enrol(person_id, merge_shots(shots).to_bytes())
                if suspended:
                    desk(f"person suspend {person_id}")
            desk.store.pins.set_hash(desk.store.people.get("004"), hash_pin(PIN))
            desk.store.audit.record(
                Entry(Kind.GRANTED, "hand", desk.store.people.get("001"), score=12.5)
            )
            desk.store.audit.record(Entry(Kind.FAILED, "unknown hand"))
            secret = desk("backup now backup.vgb")["recovery_secret"]
        for name in STATE_FILES:
            shutil.copyfile(Path(state) / name, FOLDER / name)
    (FOLDER / "backup.vgb").write_bytes(desk.files["backup.vgb"])
    (FOLDER / "recovery-secret.txt").write_text(secret + "\n")


if __name__ == "__main__":
    make()
