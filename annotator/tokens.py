"""The secrets in links and cookies. The database holds only their hashes."""

import hashlib
import secrets


def new_token() -> str:
    # Letters and digits only, so that no mail client cuts a link short at a final dash.
    return secrets.token_hex(16)


def hash_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
