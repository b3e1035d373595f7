"""Stable hashes, for cache keys and for seeded choices that must not depend on what else is in a run."""

import hashlib
import json

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str).encode


def digest(value: object) -> str:
    """128 bits of SHA-256 over bytes, or over anything JSON can express."""
    data = value if isinstance(value, bytes) else _encode(value).encode()
    return hashlib.sha256(data).hexdigest()[:32]


def seeded(*parts: object) -> int:
    """A 31-bit number, which every provider accepts as a seed, fixed by its arguments."""
    return int(hashlib.sha256(repr(parts).encode()).hexdigest()[:8], 16) >> 1
