"""Encrypt what the app keeps. A session's key comes from ours and from its cookie, and needs both."""

import hashlib
import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from cds_service.settings import Settings
from risk_scores.errors import InputError

_NONCE_BYTES = 12
_LEAST_KEY_LENGTH = 32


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


def service_seal(settings: Settings, *, no_auth: bool = False) -> Seal:
    """From the settings, or from the key file, which the first start makes. With no app or database, none is kept."""
    if settings.session_key:
        return Seal(settings.session_key.get_secret_value().encode())
    has_app = no_auth or any(ehr.launches_app for ehr in settings.ehr)
    if has_app and settings.database_url and settings.session_key_file:
        return Seal(_kept_key(settings.session_key_file))
    return Seal(secrets.token_bytes())


def _kept_key(path: Path) -> bytes:
    try:
        if not path.exists():
            _make(path)
        key = path.read_bytes().strip()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Set session_key, or a session_key_file elsewhere.") from None
    if len(key) < _LEAST_KEY_LENGTH:
        raise InputError(f"{path} holds fewer than {_LEAST_KEY_LENGTH} characters. Delete it, and a key will be made.")
    return key


def _make(path: Path) -> None:
    """Whole or not at all, for its owner alone, and the first of several starts wins."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
        print(secrets.token_urlsafe(), file=draft, flush=True)
        os.fsync(draft.fileno())
        path.hardlink_to(draft.name)
