"""Which revocations an owner means by a name."""

from sqlalchemy import func, select

from appliance.access.revocation import Loss, Revocation
from appliance.store.errors import RefusedError
from appliance.store.models import people, revocations
from appliance.store.revocations.record import STANDS
from appliance.store.store import Store

_NEVER = (Loss.DOOR, Loss.ACCOUNT)


def named(store: Store, typed: str) -> list[Revocation]:
    """`typed` is a person's ID, a rule, a group or a revocation's key, and may end in `:KIND`."""
    name, _, kind = typed.lower().partition(":")
    if kind and kind not in list(Loss):
        kinds = ", ".join(kind for kind in Loss if kind not in (*_NEVER, Loss.UNLISTED))
        raise RefusedError(f"after the colon comes one of {kinds}")
    c = revocations.c
    # From the table itself, since this is asked about people who are about to be erased again.
    person = c.subject.in_(select(people.c.key).where(func.lower(people.c.id) == name))
    members = (c.kind == str(Loss.MEMBERSHIP)) & (c.item == name)
    found = store.revocations.where(
        STANDS, person | members | (c.subject == name) | (c.key == name)
    )
    return [r for r in found if r.kind not in _NEVER and kind in ("", r.kind)]
