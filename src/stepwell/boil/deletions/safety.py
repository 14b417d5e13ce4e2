"""The rule for every byte that boil writes, checked apart from the code that chose them."""

from collections import Counter

from stepwell.boil.deletions.align import BOM, split_lines
from stepwell.boil.deletions.pieces import DamagedFile
from stepwell.boil.errors import Unsafe
from stepwell.boil.repository.files import RUN_BITS, Content


def check_repair(file: DamagedFile, repaired: Content | None) -> None:
    """Raises Unsafe unless `repaired` is the user's file with nothing but the ref's lines and run bits added."""
    if repaired == file.base:
        return
    before = file.base or Content(b"", file.ref.mode, file.ref.link)
    if repaired is None or not only_adds(before, repaired):
        raise Unsafe(f"the repair of {file.path} would lose something that is there now")
    added = Counter(_lines(repaired)) - Counter(_lines(before))
    if (unfinished := _lines(before)[-1:]) and not unfinished[0].endswith(b"\n"):
        added -= Counter({unfinished[0] + b"\n": 1, unfinished[0] + b"\r\n": 1})
    if added - Counter(_lines(file.ref)) or repaired.mode & ~before.mode & ~(file.ref.mode & RUN_BITS):
        raise Unsafe(f"the repair of {file.path} would add something that the ref does not have")


def only_adds(before: Content, after: Content) -> bool:
    """Whether all of `before` is in `after`, in order. A last line may have been given a line end."""
    rest = iter(_lines(after))
    kept = all(any(other in (line, line + b"\n", line + b"\r\n") for other in rest) for line in _lines(before))
    return kept and before.link == after.link and not before.mode & ~after.mode


def _lines(content: Content) -> list[bytes]:
    return split_lines(content.data.removeprefix(BOM))
