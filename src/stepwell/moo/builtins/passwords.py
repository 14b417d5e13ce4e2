"""Password hashes. The libraries are imported when first needed, since a server must start quickly."""

import base64
import re
import string
from functools import partial
from typing import NamedTuple

from stepwell.engine.entries import Work
from stepwell.moo.builtins.declare import builtin, wizard_builtin
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.values import Err, MooError, Value
from stepwell.moo.values.text import from_binary, raw_bytes

DIGITS = "./" + string.digits + string.ascii_uppercase + string.ascii_lowercase  # of crypt's base 64
LETTERS = string.ascii_uppercase + string.ascii_lowercase + string.digits
TO_BCRYPT = str.maketrans(LETTERS + "+/", "./" + LETTERS, "=")
# Each scheme's mark; the strength, if one is given; and the rest, in which no further field may stand.
SETTING = re.compile(r"(?s)(\$1\$).*|(\$[56]\$)(?:rounds=(\d{1,12})\$)?[^$]*|(\$2[abxy]\$)(?:(\d{1,12})\$)?[^$]*")
MARK = re.compile(r"\$2[abxy]\$|.[156].")
WHOLE_SHA_HASH = re.compile(r"(\$[56]\$(?:rounds=\d+\$)?[^$]*)\$[./0-9A-Za-z]{43,86}")
BCRYPT_COST = 5
ARGON2_BYTES = 32


class Scheme(NamedTuple):
    mark: str  # empty for DES
    strength: int  # 0 if none is given

    @property
    def is_bcrypt(self) -> bool:
        return self.mark.startswith("$2")


@builtin
def salt(prefix: str, randomness: str) -> str:
    scheme = _scheme(prefix, "Invalid prefix")
    if not scheme.mark and prefix and not (len(prefix) > 1 and set(prefix[:2]) <= set(DIGITS)):
        raise MooError(Err.INVARG, "Invalid prefix", prefix)
    raw = from_binary(randomness)
    if len(raw) < (16 if scheme.is_bcrypt else 3 if scheme.mark else 2) or scheme.mark in ("$2b$", "$2x$"):
        raise MooError(Err.INVARG)
    if not scheme.mark:
        return DIGITS[raw[0] % 64] + DIGITS[raw[1] % 64]
    if scheme.is_bcrypt:
        digits = base64.b64encode(raw[:16]).decode().translate(TO_BCRYPT)
        return f"{scheme.mark}{scheme.strength or BCRYPT_COST:02}${digits}"
    size = min(len(raw) // 3 * 3, 6 if scheme.mark == "$1$" else 12)
    number, rounds = int.from_bytes(raw[:size], "little"), f"rounds={scheme.strength}$" if scheme.strength else ""
    return scheme.mark + rounds + "".join(DIGITS[number >> shift & 63] for shift in range(0, size * 8, 6))


@builtin
def crypt(act: Activation, text: str, setting: str = "") -> Work[str]:
    if len(setting) < 2:
        setting = "".join((yield from act.realm.chance()).choices(DIGITS, k=2))
    if whole := WHOLE_SHA_HASH.fullmatch(setting):  # so that a password is checked in the same way for every scheme
        setting = whole[1]
    scheme = _scheme(setting, "Invalid salt")
    if scheme.strength != BCRYPT_COST * scheme.is_bcrypt and not act.is_wizard:
        raise MooError(Err.PERM, "Cannot specify non-default strength", scheme.strength)
    if not scheme.mark:  # DES takes microseconds, and old cores count on nothing else running meanwhile
        if setting[0] in "$_":  # another of the library's schemes, whose cost nothing here would bound
            raise MooError(Err.INVARG, "Invalid salt", setting)
        return _crypt(text[:8], setting[:2])
    return (yield from act.compute("crypt", partial(_crypt, text, setting)))


@wizard_builtin
def argon2(
    act: Activation, password: str, salt: str, iterations: int = 3, kilobytes: int = 4096, lanes: int = 1
) -> Work[Value]:
    from argon2.exceptions import HashingError
    from argon2.low_level import Type, hash_secret

    def hashed() -> Value:
        try:
            costs = iterations, kilobytes, lanes
            return hash_secret(raw_bytes(password), raw_bytes(salt), *costs, ARGON2_BYTES, Type.ID).decode()
        except (HashingError, OverflowError) as error:
            return {"error": Err.INVIND, "message": str(error)}  # so the dialect has it

    return (yield from act.compute("argon2", hashed))


@wizard_builtin
def argon2_verify(act: Activation, encoded: str, password: str) -> Work[int]:
    from argon2.exceptions import VerificationError
    from argon2.low_level import Type, verify_secret

    def matches() -> int:
        try:
            return int(verify_secret(raw_bytes(encoded), raw_bytes(password), Type.ID))
        except VerificationError:
            return 0

    return (yield from act.compute("argon2_verify", matches))


def _scheme(setting: str, complaint: str) -> Scheme:
    if (found := SETTING.fullmatch(setting)) is None:
        if setting.startswith("$") and MARK.match(setting):
            raise MooError(Err.INVARG, complaint, setting)
        return Scheme("", 0)
    md5, sha, rounds, bcrypt, cost = found.groups()
    if (rounds and not 1000 <= int(rounds) < 10**9) or (cost and not (4 <= int(cost) <= 31 and len(setting) > 6)):
        raise MooError(Err.INVARG, complaint, setting)
    return Scheme(md5 or sha or bcrypt, int(rounds or cost or 0))


def _crypt(text: str, setting: str) -> str:
    import legacycrypt

    hashed: str | None = legacycrypt.crypt(text, setting)
    # The library's mark of failure does not depend on the password. Were it stored, every password would match it.
    if not hashed or hashed.startswith("*"):
        raise MooError(Err.INVARG, "Invalid salt, or a password that is too long", setting)
    return hashed
