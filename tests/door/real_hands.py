"""Real hands through the running daemon and its simulated camera."""

from collections import defaultdict
from itertools import chain

from appliance.images import read_image
from appliance.lab.layouts import read_dataset
from hw_sim.simulator import Simulator


def visits_by_person(folder):
    """The right hands of those who came back, as {person: {visit: [path]}}."""
    people = defaultdict(lambda: defaultdict(list))
    for sample in read_dataset(folder).samples:
        if sample.hand == "R":
            people[sample.person][sample.visit].append(sample.path)
    return {person: visits for person, visits in people.items() if 1 in visits and 2 in visits}


def try_the_door(folder, size, state_dir):
    """Enrol `size` people from visit 1; show every image of as many others, then their visit 2.

    Returns the share of the members' images that pulsed the relay, and every wrong pulse.
    """
    people = list(visits_by_person(folder).items())
    members, others = dict(people[:size]), dict(people[size : 2 * size])
    assert len(members) == len(others) == size
    strangers = [(None, path) for visits in others.values() for path in chain(*visits.values())]
    returning = [(person, path) for person, visits in members.items() for path in visits[2]]
    missed, wrong = [], []
    # With so many strangers in a row, most of the time would go on the pause that slows guessing.
    with Simulator(state_dir, {"kiosk": {"max_hand_wait_s": 0}}) as door:
        for person, visits in members.items():
            door.admin("person", "add", person, person)
            door.enrol(person, [read_image(path) for path in visits[1]])
        for member, path in strangers + returning:
            rises = door.world.pin("relay").rises
            result = door.place(read_image(path))
            pulsed = door.world.pin("relay").rises > rises
            if pulsed and not (member and result.person == member):
                wrong.append((path.name, result.person))
            elif member and not pulsed:
                missed.append((path.name, result.reason))
    print(f"missed {len(missed)} of {len(returning)} images of members: {missed}")
    print(f"{len(wrong)} wrong pulses in {len(strangers + returning)} placements: {wrong}")
    return (len(returning) - len(missed)) / len(returning), wrong
