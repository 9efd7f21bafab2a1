"""The settings file that suits the simulated hardware."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

Sections = Mapping[str, Mapping[str, Any]]

HEADER = "# Made by veingate-sim on first use. Edit it freely; it is read at each start.\n"
DEFAULTS: Sections = {
    "pins": {
        "door_contact": {"pin": 5, "normally": "closed"},
        "exit_button": {"pin": 6, "normally": "open"},
        "tamper": {"pin": 16, "normally": "closed"},
        "fire": {"pin": 26, "normally": "closed"},
    },
    "console": {"port": "world/uart"},
    "store": {
        "clock_synced_file": "world/clock-synced",
        "clock_rtc_file": "world/no-rtc",
        "board_secret_file": "world/board-secret",
    },
    "kiosk": {"port": 0},
}


def write_settings(path: Path, changes: Sections) -> None:
    lines = [HEADER, 'state_dir = "."']
    for section in {**DEFAULTS, **changes}:
        values = {**DEFAULTS.get(section, {}), **changes.get(section, {})}
        lines += ["", f"[{section}]"]
        lines += [f"{key} = {_toml(value)}" for key, value in values.items() if value is not None]
    draft = path.with_suffix(".new")
    draft.write_text("\n".join(lines) + "\n", encoding="utf-8")
    draft.replace(path)


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, default=str, ensure_ascii=False)
