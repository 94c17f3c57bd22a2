"""Random streams that depend on names, never on call order."""

import hashlib


def derive(*names: object) -> int:
    """Return a 63-bit seed from a study seed, a history, a purpose and the like."""
    digest = hashlib.blake2b("\x1f".join(map(str, names)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1
