"""The folder in memory that systemd keeps for the daemon, from one start to the next."""

import os
from pathlib import Path

RUNTIME_VARIABLE = "RUNTIME_DIRECTORY"


def runtime_folder() -> Path | None:
    """It takes writes when the disk does not, and is emptied by a reboot."""
    named = os.environ.get(RUNTIME_VARIABLE)
    return Path(named) if named else None
