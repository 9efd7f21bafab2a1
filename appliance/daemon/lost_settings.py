"""Notices a settings file that has lost lines, which leaves it valid but quietly different."""

from collections.abc import Iterator

from appliance.settings.file import Settings
from appliance.settings.section import Section
from appliance.store.device import DeviceStore
from appliance.store.lasting_faults import LOST_SETTINGS

_CHOSEN, _LOST = "settings chosen", "settings lost"


def check_for_lost_settings(settings: Settings, store: DeviceStore) -> None:
    """Report the keys that had a value other than their default, and are no longer named."""
    named = dict(_named_keys(settings))
    was_reported = LOST_SETTINGS in store.lasting_faults.all()
    before = {name: (store.own.get(name) or "").split() for name in (_CHOSEN, _LOST)}
    lost = sorted({*before[_CHOSEN], *(before[_LOST] if was_reported else ())} - named.keys())
    if lost and not (was_reported and lost == before[_LOST]):
        store.lasting_faults.report(
            LOST_SETTINGS,
            f"the settings file no longer names {', '.join(lost)}, so the defaults apply and "
            "nothing old is deleted; put the lines back and restart, or if this is what you meant",
        )
    elif was_reported and not lost:
        store.lasting_faults.withdraw(LOST_SETTINGS)
    chosen = sorted(key for key, differs in named.items() if differs)
    with store.database.writing():
        store.own.set(_CHOSEN, " ".join(chosen))
        store.own.set(_LOST, " ".join(lost))


def _named_keys(section: Section, prefix: str = "") -> Iterator[tuple[str, bool]]:
    """Each key that the file names, and whether its value differs from the default."""
    for name in section.model_fields_set:
        value, default = getattr(section, name), type(section).model_fields[name].default
        if isinstance(default, Section):
            yield from _named_keys(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value != default
