"""Taking access away while the database that should record it cannot."""

from dataclasses import replace
from typing import Any

from appliance.admin.context import Context
from appliance.admin.reply import Reply
from appliance.admin.table import Command


def revoke_here(
    command: Command,
    context: Context,
    parameters: dict[str, Any],
    obstacle: Exception,
    scope_note: str = "",
) -> Reply:
    """Run a command on this door without writing. Raises `obstacle` if it does more than revoke."""
    store = context.device
    context = replace(context, store=store, recorded=[])
    with store.database.revoking_only(obstacle):
        reply = command.handler(context, **parameters)
    store.revocations.store_waiting()
    notes = [reply.text, scope_note]
    if store.revocations.waiting:
        notes.append("It is in force, and goes into the database as soon as that takes writes.")
        if not store.copies.waiting_outlives_reboot:
            notes.append("No disk could record it, so repeat it if the device reboots before then.")
    text = " ".join(filter(None, notes))
    return replace(reply, text=text, data=reply.data | {"message": text})
