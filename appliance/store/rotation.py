"""Replacing the key that seals the templates."""

from dataclasses import replace

from sqlalchemy import select

from appliance.store.batches import batches
from appliance.store.hands import template_context
from appliance.store.keyring import Keys
from appliance.store.models import device_secrets, hands
from appliance.store.progress import Progress, unwatched
from appliance.store.store import Store

_BATCH = 100


def rotate_key(store: Store, progress: Progress = unwatched) -> int:
    """Return the number of hands sealed anew.

    The old key stays in the file until nothing needs it, so a power cut loses nothing. Other
    writers get their turn between the batches.
    """
    database, keyring = store.database, store.keyring
    with database.sole_writer():
        new_key = Keys.fresh().templates
        keyring.save(replace(keyring.keys, templates=new_key + keyring.keys.templates))
    hand_ids = sorted(store.hands.ids())
    for batch in batches(hand_ids, _BATCH):
        _reseal(store, batch)
        progress(len(batch))
    with database.sole_writer():
        with database.writing() as db:
            for name in db.scalars(select(device_secrets.c.name)).all():
                store.secrets.set(name, store.secrets.get(name) or b"")
        # Another rotation may have begun meanwhile; its key is in front of this one.
        keys = keyring.keys.templates
        if new_key[0] in keys:
            keyring.save(replace(keyring.keys, templates=keys[: keys.index(new_key[0]) + 1]))
    database.scrub()
    return len(hand_ids)


def _reseal(store: Store, hand_ids: list[str]) -> None:
    with store.database.writing() as db:
        query = select(hands.c.key, hands.c.person_key).where(hands.c.key.in_(hand_ids))
        owners = {row.key: row.person_key for row in db.execute(query)}
        for key, _, template in list(store.hands.load(hand_ids)):
            sealed = store.keyring.cipher.seal(template, template_context(key, owners[key]))
            db.execute(hands.update().where(hands.c.key == key), {"template": sealed})
