"""Make the private key by which an EHR knows this client."""

import os
from pathlib import Path

from joserfc.jwk import ECKey, RSAKey

from risk_scores.errors import InputError

_RSA_BITS = 3072


def make_key(path: Path, algorithm: str) -> None:
    key = ECKey.generate_key("P-384") if algorithm == "ES384" else RSAKey.generate_key(_RSA_BITS)
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(key.as_pem(private=True))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
