"""What can go wrong with a site."""

from appliance.errors import VeingateError


class SiteError(VeingateError):
    """The site refused, or an address or secret is wrong."""


class RejectedError(SiteError):
    """The server judged what was sent, so sending it again cannot help."""


class UnreachableError(SiteError):
    """No connection: the server is away, is not who it should be, or refuses the login."""
