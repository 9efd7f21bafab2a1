"""What can go wrong with a site."""

from appliance.errors import VeingateError

OUTDATED = (
    "the site has an earlier format than this release, and takes no changes from it "
    "until its owner runs 'site upgrade'"
)


class SiteError(VeingateError):
    """The site refused, or an address or secret is wrong."""


class RejectedError(SiteError):
    """The server judged what was sent, so sending it again cannot help."""


class UnreachableError(SiteError):
    """No connection: the server is away, is not who it should be, or refuses."""


class LoginRefusedError(UnreachableError):
    """The server is there, and will not have this login."""


class RetiredError(LoginRefusedError):
    """The password is right, but the role has been shut out."""


class OutdatedError(SiteError):
    """The site has an earlier format than this release."""
