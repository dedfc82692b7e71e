"""The ledger's key, which is never stored in the ledger, and what is derived from it."""

from __future__ import annotations

import os
import secrets
import tempfile
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING

from turnwatch.model.errors import UserError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_SEAL_VERSION = b"\x01"
_SALT_BYTES, _NONCE_BYTES = 16, 12
# Random nonces are safe for about 2**32 messages under one key, which a busy ledger can reach.
_SEALS_A_SALT = 2**24


class Keys:
    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()
        self.masking = self._derive(b"masking")
        self.fingerprint = self._derive(b"fingerprint")[:8].hex()
        self._digests = self._derive(b"digests")
        self._salt, self._seals = os.urandom(_SALT_BYTES), 0
        self._ciphers: dict[bytes, AESGCM] = {}

    def digest(self, value: str) -> str:
        """Stands for the value in a look-up, and says nothing of it without the key."""
        return blake2b(value.encode(), key=self._digests, digest_size=16).hexdigest()

    def seal(self, plain: bytes, place: str) -> bytes:
        """Encrypt with AES-GCM. The result opens only for the same `place`, such as its row."""
        self._seals += 1
        if self._seals % _SEALS_A_SALT == 0:
            self._salt = os.urandom(_SALT_BYTES)
        salt, nonce = self._salt, os.urandom(_NONCE_BYTES)
        sealed = self._cipher(salt).encrypt(nonce, plain, place.encode())
        return _SEAL_VERSION + salt + nonce + sealed

    def unseal(self, sealed: bytes, place: str) -> bytes:
        if not sealed.startswith(_SEAL_VERSION):
            raise UserError("a newer release encrypted this part of the ledger; upgrade turnwatch")
        salt, rest = sealed[1 : 1 + _SALT_BYTES], sealed[1 + _SALT_BYTES :]
        return self._cipher(salt).decrypt(rest[:_NONCE_BYTES], rest[_NONCE_BYTES:], place.encode())

    def _cipher(self, salt: bytes) -> AESGCM:
        if salt not in self._ciphers:
            from cryptography.hazmat.primitives.ciphers.aead import AESGCM

            self._ciphers[salt] = AESGCM(self._derive(b"sealing", salt))
        return self._ciphers[salt]

    def _derive(self, purpose: bytes, salt: bytes = b"") -> bytes:
        return blake2b(self._secret, person=purpose, salt=salt, digest_size=32).digest()


def generate_key_file(path: Path) -> None:
    """The file appears whole, private and synced, and one that is already there is kept."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secrets.token_urlsafe(32) + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)
