"""Encrypt what the app keeps.

A session's key is derived from the service's and from a secret that only its browser holds, so the database opens no
session, even where the service's key is kept in it.
"""

import hashlib
import hmac
import secrets

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pydantic import SecretStr

from cds_service.settings import Settings
from cds_service.storage.store import Store

_NONCE_BYTES = 12


class Seal:
    def __init__(self, key: bytes) -> None:
        self._key = hashlib.sha256(key).digest()

    def derive(self, purpose: str) -> Seal:
        return Seal(hmac.digest(self._key, purpose.encode(errors="replace"), "sha256"))

    def token(self, purpose: str) -> str:
        return self.derive(purpose)._key.hex()

    def close(self, content: bytes) -> bytes:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + AESGCM(self._key).encrypt(nonce, content, None)

    def open(self, sealed: bytes) -> bytes | None:
        """None for what another key sealed, or what has been altered."""
        try:
            return AESGCM(self._key).decrypt(sealed[:_NONCE_BYTES], memoryview(sealed)[_NONCE_BYTES:], None)
        except InvalidTag, ValueError:
            return None


def service_key(settings: Settings, store: Store) -> SecretStr:
    """That of the settings, or else the one that all workers and replicas share through the database."""
    return settings.session_key or SecretStr(store.sessions.service_key())


def service_seal(settings: Settings, store: Store) -> Seal:
    return Seal(service_key(settings, store).get_secret_value().encode())
