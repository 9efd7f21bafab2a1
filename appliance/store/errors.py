"""What can go wrong in the store."""

from appliance.errors import VeingateError


class StoreError(VeingateError):
    """The store cannot do what was asked; nothing was changed."""


class RefusedError(StoreError):
    """The request names something that does not exist, or breaks a rule of the data."""


class UnwritableError(StoreError):
    """The disk is full or read-only, or the server is away. It may pass by itself."""


class BusyError(UnwritableError):
    """Another change took longer than the caller could wait."""


class DamagedError(StoreError):
    """The database or its key is damaged or missing. Only an admin can mend that."""


class KeysError(DamagedError):
    """The keys cannot be had. The database may well be whole."""


class NewerFormatError(DamagedError):
    """A newer release wrote this. Nothing is wrong with it."""
