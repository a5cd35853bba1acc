"""Our private key, with which we prove to an EHR's token endpoint who we are."""

import json
from pathlib import Path

from authlib.oauth2 import ClientAuth
from authlib.oauth2.rfc7523 import PrivateKeyJWT
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from joserfc.errors import JoseError
from joserfc.jwk import Key, import_key

from cds_service.auth import MALFORMED
from risk_scores.assessment import Json
from risk_scores.errors import InputError

_ALGORITHMS = {"RSA": "RS384", "P-384": "ES384", "P-256": "ES256"}
_LIFE_SECONDS = 240
"""SMART allows five minutes, by the EHR's clock."""


class SigningKey:
    def __init__(self, path: Path, kid: str | None = None) -> None:
        """From PEM or a JWK. It goes by `kid`, or else by its own, or else by its thumbprint."""
        try:
            self.key = _parsed(path.read_bytes())
            self.algorithm = self.key.alg or _ALGORITHMS[str(self.key.get("crv", self.key.key_type))]
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None
        except (JoseError, UnsupportedAlgorithm, *MALFORMED):
            raise InputError(f"{path} is not an RSA or P-384 private key, as a JWK or as unencrypted PEM.") from None
        if not self.key.is_private:
            raise InputError(f"{path} holds a public key, and the private one is needed.")
        self.key = import_key(self.key.as_dict(private=True, kid=kid or self.key.kid or self.key.thumbprint()))

    @property
    def public(self) -> Json:
        described = self.key.as_dict(private=False, alg=self.algorithm, use="sig")
        return {name: value for name, value in described.items() if name != "key_ops"}  # those are the private key's

    def client_auth(self, client_id: str) -> ClientAuth:
        return ClientAuth(client_id, self.key, PrivateKeyJWT(alg=self.algorithm, expires_in=_LIFE_SECONDS))


def _parsed(document: bytes) -> Key:
    if b"-----BEGIN" not in document:
        return import_key(json.loads(document))
    return import_key(document, "RSA" if isinstance(load_pem_private_key(document, None), RSAPrivateKey) else "EC")
