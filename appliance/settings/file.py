"""The settings file as a whole, and its loader."""

import tomllib
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from appliance.errors import VeingateError
from appliance.settings.console import ConsoleSettings
from appliance.settings.door import DoorSettings
from appliance.settings.kiosk import KioskSettings
from appliance.settings.mqtt import MqttSettings
from appliance.settings.osdp import OsdpSettings
from appliance.settings.pins import PinSettings
from appliance.settings.recognition import RecognitionSettings
from appliance.settings.scanner import ScannerSettings
from appliance.settings.section import Section
from appliance.settings.site import SiteSettings
from appliance.settings.store import StoreSettings

MAX_SETTINGS_BYTES = 1 << 20
FORMAT_STEPS: list[Callable[[dict[str, Any]], dict[str, Any]]] = []
"""Each brings a file's content to the next format. The owner's file is never rewritten."""


class SettingsError(VeingateError):
    pass


class Settings(Section):
    state_dir: Path = Path("/var/lib/veingate")
    """The folder for the database, its key and the admin socket. If relative, it starts at the
    settings file's folder. Every other relative path starts here."""

    door: DoorSettings = DoorSettings()
    pins: PinSettings = PinSettings()
    recognition: RecognitionSettings = RecognitionSettings()
    scanner: ScannerSettings = ScannerSettings()
    console: ConsoleSettings = ConsoleSettings()
    store: StoreSettings = StoreSettings()
    kiosk: KioskSettings = KioskSettings()
    site: SiteSettings = SiteSettings()
    osdp: OsdpSettings = OsdpSettings()
    mqtt: MqttSettings = MqttSettings()


def load_settings(path: Path) -> Settings:
    """Read and check the file, and make its paths absolute."""
    try:
        settings = Settings.model_validate(_in_present_format(read_toml(path), path))
    except ValidationError as error:
        problems = "; ".join(_explain(problem) for problem in error.errors())
        raise SettingsError(f"{path}: {problems}") from None
    state_dir = path.absolute().parent / settings.state_dir
    return _anchored(settings, state_dir, state_dir=state_dir)


def _in_present_format(content: dict[str, Any], path: Path) -> dict[str, Any]:
    written_in = content.pop("format", 1)
    if type(written_in) is not int or written_in < 1:
        raise SettingsError(f"{path}: format: should be a whole number, at least 1")
    if written_in > len(FORMAT_STEPS) + 1:
        raise SettingsError(f"{path}: it has format {written_in}, from a newer release")
    for step in FORMAT_STEPS[written_in - 1 :]:
        content = step(content)
    return content


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SETTINGS_BYTES + 1)
        if len(data) > MAX_SETTINGS_BYTES:
            raise SettingsError(f"{path}: a settings file may be at most 1 MiB")
        return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path}: not UTF-8 text; save it again as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path}: not valid TOML: {error}") from None


def _explain(problem: Mapping[str, Any]) -> str:
    """Name the key and what it allows, but never its value, which may be a secret."""
    location = problem["loc"]
    key = ".".join(repr(part)[1:-1] if isinstance(part, str) else str(part) for part in location)
    if problem["type"] == "extra_forbidden":
        known = _keys_under(location[:-1])
        if close := get_close_matches(location[-1].lower(), known, n=1):
            return f"{key}: unknown key, did you mean {close[0]}?"
        return f"{key}: unknown key, expected one of {', '.join(known)}"
    if problem["type"] == "model_type":
        return f"{key}: should be a table with the keys {', '.join(_keys_under(location))}"
    if problem["type"] == "path_type":
        return f"{key}: should be a path in quotes"
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{key}: {message}"


def _keys_under(location: tuple[str, ...]) -> list[str]:
    section: type[BaseModel] = Settings
    for name in location:
        annotation = section.model_fields[name].annotation
        section = next(
            kind
            for kind in (annotation, *get_args(annotation))
            if isinstance(kind, type) and issubclass(kind, BaseModel)
        )
    return list(section.model_fields)


def _anchored(value: Any, folder: Path, **replaced: Any) -> Any:
    if isinstance(value, BaseModel):
        fields = {name: _anchored(item, folder) for name, item in value}
        return value.model_construct(value.model_fields_set, **fields | replaced)
    return folder / value if isinstance(value, Path) else value
