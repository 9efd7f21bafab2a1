"""How the doors of a site are doing."""

from contextlib import suppress
from typing import Any

from appliance.admin.context import Context
from appliance.admin.reply import Reply, counted
from appliance.admin.site_routing import (
    OFFICE,
    membership,
)
from appliance.admin.table import ANY_ADMIN, Scope, command
from appliance.site.credential import Login
from appliance.site.errors import SiteError
from appliance.site.membership import Membership

_DOOR_COLUMNS = ("door", "last_contact", "backlog", "pending_erasures", "suspended_there")


@command("site status", ANY_ADMIN, Scope.DEVICE, "site status")
def status(context: Context) -> Reply:
    """Show each door's last contact, backlog and pending erasures."""
    if context.running is None:
        return _report(context.session[OFFICE].login, {}, "")
    site, credential = membership(context)
    site.catch_up(say=context.front.say)
    here = _this_door(context, site)
    text = f"This door, {here['door']}, holds {counted(here['people'], 'person', 'people')}"
    text += f" as of {_ago(here['copy_age_s'])}."
    if here["suspended_here"]:
        text += f"\nSuspended at this door only: {', '.join(here['suspended_here'])}."
    if veto := context.device.veto():
        text += f"\nNobody gets in: {veto}."
    with suppress(SiteError):
        if not site.problem:
            return _report(credential.login, here, text)
    failure = site.problem or "lost the site"
    return Reply(here | {"doors": None, "problem": failure}, text, failure=failure)


def _this_door(context: Context, site: Membership) -> dict[str, Any]:
    store = context.device
    return {
        "door": store.door,
        "people": store.people.count(),
        "copy_age_s": round(site.trust.age_s()) if site.trust else None,
        "suspended_here": [person.id for person in site.suspended_here()],
    }


def _report(login: Login, here: dict[str, Any], text: str) -> Reply:
    from appliance.site.office import door_report

    doors = door_report(login)
    rows = [
        door
        | {
            "last_contact": _ago(door["silent_s"]) + ("" if door["member"] else ", then left"),
            "suspended_there": door["local_suspensions"],
        }
        for door in doors
    ]
    notes = [f"The site is {login.address}.", text]
    if (mode := login.address.options["sslmode"]) != "verify-full":
        notes.append(f"The server's identity is not fully checked: sslmode={mode}.")
    if waiting := sum(door["withdrawals"] for door in doors):
        notes.append(f"{counted(waiting, 'withdrawal')} to confirm: see 'site withdrawals'.")
    if others := sum(door.get("revocations", 0) for door in doors):
        notes.append(f"{counted(others, 'revocation')} at one door only: see 'site revocations'.")
    data = here | {"site": str(login.address), "doors": doors, "problem": None}
    return Reply(data, "\n".join(filter(None, notes)), rows, _DOOR_COLUMNS)


def _ago(seconds: int | None) -> str:
    if seconds is None:
        return "never"
    for unit, length_s in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length_s:
            return f"{counted(seconds // length_s, unit)} ago"
    return f"{seconds} s ago"
