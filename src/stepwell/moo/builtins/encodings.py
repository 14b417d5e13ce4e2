"""Binary strings, base64 and hashes."""

import binascii
import re

from stepwell.moo.builtins.declare import builtin
from stepwell.moo.values import Err, MooError, Value, fold
from stepwell.moo.values.text import flattened, from_binary, raw_bytes, to_binary

HASHES = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")
TO_URL_SAFE, FROM_URL_SAFE = str.maketrans("+/", "-_", "="), str.maketrans("-_", "+/")


@builtin
def encode_binary(*parts: Value) -> str:
    return to_binary(raw_bytes(flattened(parts, range(256))))


@builtin
def decode_binary(text: str, fully: Value = 0) -> list[int | str]:
    raw = from_binary(text)
    if fully:
        return list(raw)
    return [run.decode() if run else other[0] for run, other in re.findall(rb"(?s)([ -~\t]+)|(.)", raw)]


@builtin
def encode_base64(text: str, url_safe: Value = 0) -> str:
    encoded = binascii.b2a_base64(from_binary(text), newline=False).decode()
    return encoded.translate(TO_URL_SAFE) if url_safe else encoded


@builtin
def decode_base64(text: str, url_safe: Value = 0) -> str:
    found = re.fullmatch(r"([A-Za-z0-9+/]*)={0,2}", text.translate(FROM_URL_SAFE) if url_safe else text)
    if not found or len(found[1]) % 4 == 1 or (len(text) % 4 and not url_safe):
        raise MooError(Err.INVARG)
    return to_binary(binascii.a2b_base64(found[1] + "=="))


@builtin
def string_hash(text: str, algorithm: str = "sha256", binary: Value = 0) -> str:
    import hashlib  # slow to import, and seldom needed

    if fold(algorithm) not in HASHES:
        raise MooError(Err.INVARG)
    digest = hashlib.new(fold(algorithm), raw_bytes(text)).digest()
    return "".join(f"{'~' if binary else ''}{byte:02X}" for byte in digest)
