"""Takes boil's additions back out of a file, even if the user has edited it since."""

from dataclasses import replace
from itertools import groupby

from stepwell.boil.deletions.align import align, keyed, split_lines
from stepwell.boil.languages import language_of
from stepwell.boil.languages.outline import Outline
from stepwell.boil.repository.files import Content


def undo(path: str, before: Content | None, after: Content, now: Content) -> tuple[Content, bool]:
    """The file without what boil added, and whether all of that could go. Additions that were edited stay."""
    if before is None or now.link:
        return now, False
    language = language_of(path, after.data)
    old, written, current = (
        keyed(split_lines(content.data), language.outline(content.data) if language else Outline())
        for content in (before, after, now)
    )
    users = {row for row, _ in align(written, old)}
    moved_to = dict(align(written, current))
    removed: set[int] = set()
    is_complete = True
    for is_users, group in groupby(range(len(written)), users.__contains__):
        added = [] if is_users else list(group)
        found = [moved_to[row] for row in added if row in moved_to]
        if found and len(found) == len(added) == found[-1] - found[0] + 1:
            removed.update(found)
        elif found:
            is_complete = False
    data = b"".join(line for row, line in enumerate(split_lines(now.data)) if row not in removed)
    if language and language.errors(data) > max(language.errors(now.data), language.errors(before.data)):
        data, is_complete = now.data, False
    return replace(now, data=data, mode=now.mode & ~(after.mode & ~before.mode)), is_complete
