"""The address that people type when a proxy stands in front of the server."""

import os
from urllib.parse import SplitResult, urlsplit

from annotator.core.errors import UserError
from assessment.language import gettext as _


def public_address() -> SplitResult:
    """`BLINDMARK_URL` in its parts, which are all empty if it is not set."""
    url = os.environ.get("BLINDMARK_URL", "")
    parts = urlsplit(url.strip().rstrip("/"))
    if url and (parts.scheme not in {"http", "https"} or not parts.hostname):
        raise UserError(
            _("BLINDMARK_URL must look like https://example.org/blindmark, not %(url)s.", url=url)
        )
    return parts
