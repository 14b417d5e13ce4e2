"""Binary strings, base64 and URLs."""

import binascii
import re
from urllib.parse import quote, unquote

from stepwell.moo.builtins.declare import builtin
from stepwell.moo.values import Err, MooError, Value
from stepwell.moo.values.text import flattened, from_binary, raw_bytes, to_binary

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
def url_encode(text: str) -> str:
    return quote(raw_bytes(text), safe="")


@builtin
def url_decode(text: str) -> str:
    return unquote(text, encoding="latin-1")
