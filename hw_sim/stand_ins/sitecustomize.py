"""Python imports this into each simulated process, which gives it the world's clock and disk."""

import os
import sys
import time
from functools import partial

from hw_sim.disk import limit_writes, refuse_changes, write_in_place
from hw_sim.world import surrounding_world

_world = surrounding_world()
_real_time_ns = time.time_ns


def _time_ns() -> int:
    return _real_time_ns() + round(_world.clock_offset_s * 1e9)


time.time_ns = _time_ns
time.time = lambda: _time_ns() / 1e9
sys.addaudithook(partial(refuse_changes, _world))
# The limit knows no folders, and the scanner's writes go to memory, which is not full.
if "appliance.daemon.services_main" in sys.orig_argv:
    os.pwrite = write_in_place  # type: ignore[assignment]
    limit_writes(os.getpid(), _world.faults)
