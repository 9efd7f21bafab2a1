"""Many doors' real sync clients and stores against one real PostgreSQL server.

The doors are threads of this process and share its interpreter lock, and the server shares the
machine, so delays are longer than with a computer for each door, and no network is in them.
"""

import os
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from appliance.access.person import Person
from appliance.admin.context import Context
from appliance.admin.dispatch import run
from appliance.admin.local import LocalFront
from appliance.admin.site_routing import in_office
from appliance.settings.site import SiteSettings
from appliance.settings.store import StoreSettings
from appliance.site.founding import found, join
from appliance.site.membership import Membership
from appliance.site.office import door_report, open_office
from appliance.site.server import parse_login
from appliance.store.audit import Entry, Kind
from appliance.store.device import DeviceStore
from appliance.store.people import new_person
from appliance.store.progress import unwatched
from hw_sim.postgres import Postgres
from hw_sim.waiting import wait_until

TEMPLATE_BYTES = 15_000
EVENTS_A_DOOR = 2000
PATIENCE_S = 1800


class Figure(NamedTuple):
    what: str
    value: float
    unit: str


class Door(NamedTuple):
    store: DeviceStore
    site: Membership


def _unheard(text: str) -> None:
    """Nobody is watching."""


def _is_suspended(person: Person | None) -> bool:
    return person is not None and person.suspended


def _is_renamed(person: Person | None) -> bool:
    return person is not None and person.name == "Renamed"


def _has_sent_all(door: Door) -> bool:
    return door.site.sync is not None and door.site.sync.backlog == 0


class Bench:
    def __init__(self, server: Postgres, folder: Path, cleanup: ExitStack) -> None:
        self._server = server
        self._folder = folder
        self._cleanup = cleanup
        self._database = server.new_database()
        self._login = parse_login(
            server.url(self._database), server.password, server.certificate.read_bytes()
        )
        self._doors: list[Door] = []

    def measure(self, doors: int, people: int, hands: int, changes: int) -> Iterator[Figure]:
        yield from self._build(doors, people, hands)
        yield from self._change_people(changes)
        yield from self._change_everyone()
        yield from self._outage()
        yield from self._read_from_a_laptop()

    def _build(self, doors: int, people: int, hands: int) -> Iterator[Figure]:
        first = self._new_store()
        with first.database.writing():
            added = first.people.add_all(
                [new_person(f"p{n}", f"Person {n}") for n in range(people)]
            )
            for person in added[:hands]:
                first.hands.put(person.key, "R", os.urandom(TEMPLATE_BYTES))
        started_s = time.monotonic()
        secret = found(first, self._login, "door0", _unheard, unwatched)
        yield Figure("site init", time.monotonic() - started_s, "s")
        self._start(first)
        joins_s = []
        for number in range(1, doors):
            store = self._new_store()
            started_s = time.monotonic()
            join(store, self._login, f"door{number}", secret, _unheard, unwatched, replace=False)
            self._start(store)
            joins_s.append(time.monotonic() - started_s)
            assert (store.people.count(), len(store.hands.ids())) == (people, hands)
        yield Figure("site join with the first sync, median", statistics.median(joins_s), "s")

    def _change_people(self, changes: int) -> Iterator[Figure]:
        server_s, own_s = self._server_cpu_s(), time.process_time()
        delays_s = [
            self._spread(["person", "suspend", f"p{n}"], f"p{n}", _is_suspended)
            for n in range(changes)
        ]
        server_s, own_s = self._server_cpu_s() - server_s, time.process_time() - own_s
        each_ms = 1000 / changes / len(self._doors)
        yield Figure("suspension to the last door, median", statistics.median(delays_s), "s")
        yield Figure("suspension to the last door, worst", max(delays_s), "s")
        yield Figure("server CPU for one change at one door", server_s * each_ms, "ms")
        yield Figure("that door's own CPU", own_s * each_ms, "ms")
        erased_s = self._spread(["person", "erase", "p0", "--yes"], "p0", lambda found: not found)
        yield Figure("erasure to the last door", erased_s, "s")
        started_s = time.monotonic()
        door_report(self._login)
        yield Figure("site status", time.monotonic() - started_s, "s")

    def _change_everyone(self) -> Iterator[Figure]:
        sheet = self._folder / "renamed.csv"
        everyone = self._doors[0].store.people.where()
        sheet.write_text("id,name\n" + "".join(f"{person.id},Renamed\n" for person in everyone))
        spread_s = self._spread(["import", str(sheet), "--yes"], everyone[-1].id, _is_renamed)
        yield Figure("everyone renamed, to the last door", spread_s, "s")

    def _outage(self) -> Iterator[Figure]:
        self._server.stop()
        for door in self._doors:
            with door.store.database.writing():
                for _ in range(EVENTS_A_DOOR):
                    door.store.audit.record(Entry(Kind.GRANTED, "bench", score=9.0))
        self._server.start()
        started_s = time.monotonic()
        wait_until(lambda: not any(door.site.problem for door in self._doors), "doors", PATIENCE_S)
        yield Figure("server restart to every door in step", time.monotonic() - started_s, "s")
        wait_until(lambda: all(map(_has_sent_all, self._doors)), "the events", PATIENCE_S)
        sent = EVENTS_A_DOOR * len(self._doors)
        yield Figure(f"and to {sent:,} queued events sent", time.monotonic() - started_s, "s")
        with self._server.as_superuser(self._database) as site:
            ((arrived,),) = site.execute("SELECT count(*) FROM events WHERE detail = 'bench'")
        yield Figure("events missing or doubled", abs(arrived - sent), "")

    def _read_from_a_laptop(self) -> Iterator[Figure]:
        for command in ("person list", "log", "log verify"):
            started_s = time.monotonic()
            self._admin(command.split())
            yield Figure(f"{command}, on the whole site", time.monotonic() - started_s, "s")

    def _spread(
        self, words: Sequence[str], person_id: str, arrived: Callable[[Person | None], bool]
    ) -> float:
        """From before the admin's connection until the last door's store has the change."""
        waiting = list(self._doors)

        def everywhere() -> bool:
            while waiting and arrived(waiting[-1].store.people.find(person_id)):
                waiting.pop()
            return not waiting

        started_s = time.monotonic()
        self._admin(words)
        wait_until(everywhere, "the change", PATIENCE_S)
        spread_s = time.monotonic() - started_s
        for door in self._doors:
            door.site.catch_up(PATIENCE_S)
        return spread_s

    def _admin(self, words: Sequence[str]) -> None:
        with open_office(self._login, "door0", _unheard) as office:
            context = in_office(Context(office.store, None, LocalFront()), office)
            run(words, context).output(as_json=False)

    def _new_store(self) -> DeviceStore:
        state = self._folder / str(len(self._doors))
        return self._cleanup.enter_context(DeviceStore(state, StoreSettings()))

    def _start(self, store: DeviceStore) -> None:
        site = self._cleanup.enter_context(Membership(store, SiteSettings()))
        wait_until(lambda: site.catch_up(PATIENCE_S), "the first sync")
        self._doors.append(Door(store, site))

    def _server_cpu_s(self) -> float:
        postmaster = psutil.Process(self._server.pid)
        total_s = 0.0
        # A backend that has ended is counted among the postmaster's children's times.
        for process in (*postmaster.children(), postmaster):
            with suppress(psutil.NoSuchProcess):
                total_s += sum(process.cpu_times()[:4])
        return total_s
