"""The secrets in links and cookies. The database holds only their hashes."""

import hashlib
import hmac
import secrets


def new_token() -> str:
    # Letters and digits only, so that no mail client cuts a link short at a final dash.
    return secrets.token_hex(16)


def hash_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def derived_token(secret_key: str, salt: str) -> str:
    """A token that can be shown again, but not from the database or a backup alone."""
    return hmac.digest(secret_key.encode(), f"link {salt}".encode(), "sha256").hex()[:32]


def shown_token(secret_key: str, salt: str | None, token_hash: str | None) -> str | None:
    """None if the salt is gone, or if the token came from another key, as after a restore."""
    token = derived_token(secret_key, salt) if salt else None
    return token if token and hash_token(token) == token_hash else None
