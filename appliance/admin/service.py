"""Everything of the admin's that runs in the daemon."""

import gc
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from appliance.admin.console.serial_console import SerialConsole
from appliance.admin.context import Appliance
from appliance.admin.server import AdminSocket
from appliance.admin.table import commands
from appliance.settings.console import ConsoleSettings
from appliance.store.upkeep import Upkeep

SWITCH_S = 0.0005


@contextmanager
def serving(appliance: Appliance, console: ConsoleSettings) -> Iterator[None]:
    """Run the socket, the serial console and the store's upkeep, each in its own thread."""
    commands()
    # What is loaded by now lives for ever; walking it would slow each large listing by a third.
    gc.freeze()
    # A decision gives up the interpreter at each call into SQLite. Beside a long job, it would
    # wait the default 5 ms every time to get it back.
    sys.setswitchinterval(SWITCH_S)
    with ExitStack() as running:
        running.enter_context(Upkeep(appliance.store))
        running.enter_context(AdminSocket(appliance))
        if console.enabled:
            running.enter_context(SerialConsole(appliance, console))
        yield
