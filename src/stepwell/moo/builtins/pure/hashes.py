"""Hashes and HMACs: of a string, of the bytes that a binary string stands for, or of a value's literal."""

import hashlib
import hmac

from stepwell.moo.builtins.declare import builtin
from stepwell.moo.builtins.pure.conversions import toliteral
from stepwell.moo.values import Err, Limits, MooError, Value, fold
from stepwell.moo.values.text import from_binary, raw_bytes

HASHES = frozenset(("md5", "sha1", "sha224", "sha256", "sha384", "sha512", "ripemd160")) & hashlib.algorithms_available
HMACS = frozenset(("sha1", "sha256"))


@builtin
def string_hash(text: str, algorithm: str = "sha256", binary: Value = 0) -> str:
    return _hash(raw_bytes(text), algorithm, binary)


@builtin
def binary_hash(text: str, algorithm: str = "sha256", binary: Value = 0) -> str:
    return _hash(from_binary(text), algorithm, binary)


@builtin
def value_hash(limits: Limits, value: Value, algorithm: str = "sha256", binary: Value = 0) -> str:
    return _hash(raw_bytes(toliteral.function(limits, value)), algorithm, binary)


@builtin
def string_hmac(text: str, key: str, algorithm: str = "sha256", binary: Value = 0) -> str:
    return _hmac(raw_bytes(text), key, algorithm, binary)


@builtin
def binary_hmac(text: str, key: str, algorithm: str = "sha256", binary: Value = 0) -> str:
    return _hmac(from_binary(text), key, algorithm, binary)


@builtin
def value_hmac(limits: Limits, value: Value, key: str, algorithm: str = "sha256", binary: Value = 0) -> str:
    return _hmac(raw_bytes(toliteral.function(limits, value)), key, algorithm, binary)


def _hash(message: bytes, algorithm: str, binary: Value) -> str:
    if fold(algorithm) not in HASHES:
        raise MooError(Err.INVARG)
    return _spelled(hashlib.new(fold(algorithm), message).digest(), binary)


def _hmac(message: bytes, key: str, algorithm: str, binary: Value) -> str:
    if fold(algorithm) not in HMACS:
        raise MooError(Err.INVARG)
    return _spelled(hmac.digest(from_binary(key), message, fold(algorithm)), binary)


def _spelled(digest: bytes, binary: Value) -> str:
    return ("~" + digest.hex("~") if binary else digest.hex()).upper()
