"""What a command is given to work with."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from appliance.access.person import Person
from appliance.admin.errors import CommandError
from appliance.admin.ports import Door, Front, Kiosk, Scanner
from appliance.site.membership import Membership
from appliance.store.accounts import Role
from appliance.store.audit import Entry, Kind
from appliance.store.batches import batches
from appliance.store.device import DeviceStore
from appliance.store.progress import PROGRESS_EVERY_S, Progress
from appliance.store.store import Store

LOCAL_ACTOR = "(local)"
"""Who the log names for `veingate admin`, which file permissions guard instead of a login."""


@dataclass(frozen=True)
class Appliance:
    """The running door. The daemon makes one and hands it to the console and the socket."""

    store: DeviceStore
    door: Door
    scanner: Scanner
    kiosk: Kiosk
    site: Membership | None = None
    faults: dict[str, str] = field(default_factory=dict)
    """Present faults that `status` shows besides those of the door, scanner and store."""


@dataclass(frozen=True)
class Context:
    store: Store
    """Where people and rules are kept: this door's database, or its site's."""
    running: Appliance | None
    """None on a computer that reaches only a site's database."""
    front: Front
    actor: str = LOCAL_ACTOR
    role: Role = Role.OWNER
    session: dict[str, Any] = field(default_factory=dict)
    """Lasts from login to logout, in memory."""
    command: str = ""
    recorded: list[Entry] = field(default_factory=list)
    confirmed: set[str] = field(default_factory=set)
    """So that a command that is run once more does not ask once more."""

    @property
    def appliance(self) -> Appliance:
        if self.running is None:
            raise CommandError(f"'{self.command}' works only on a door")
        return self.running

    @property
    def device(self) -> DeviceStore:
        return self.appliance.store

    @property
    def is_on_device(self) -> bool:
        return self.running is not None and self.store is self.running.store

    def record(self, detail: str = "", person: Person | None = None) -> None:
        """Log this command. `detail` must hold no name or ID, since events outlive erasure."""
        entry = Entry(Kind.ADMIN, f"{self.command} {detail}".strip(), person, self.actor)
        self.store.audit.record(entry)
        self.recorded.append(entry)

    def record_each(self, detail: str, people: Iterable[Person]) -> None:
        """Inside a write, log one event for each person."""
        detail, progress = f"{self.command} {detail}", self.progress("events logged")
        for batch in batches(people):
            self.store.audit.append([Entry(Kind.ADMIN, detail, p, self.actor) for p in batch])
            progress(len(batch))

    def progress(self, what: str) -> Progress:
        """Say how far a job has come, once it has run long enough to wonder."""
        total, due_s = 0, time.monotonic() + PROGRESS_EVERY_S

        def advance(done: int) -> None:
            nonlocal total, due_s
            total += done
            if time.monotonic() >= due_s:
                due_s = time.monotonic() + PROGRESS_EVERY_S
                self.front.say(f"{total:,} {what}...")

        return advance

    def confirm(self, question: str, yes: bool) -> None:
        """Go on only with `--yes`, or if the admin types the whole word."""
        if yes or question in self.confirmed:
            return
        if not self.front.interactive:
            raise CommandError(f"{question} Add --yes to go ahead")
        self.front.say(question)
        if self.front.ask("Type yes to go ahead: ").strip().lower() != "yes":
            raise CommandError("nothing was changed")
        self.confirmed.add(question)
