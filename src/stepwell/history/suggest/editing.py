"""Changes to a page's lines that keep its formatting. Each is a guess, which the caller tests by reading the page."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from stepwell.runbook.program import Command, Step

Lines = list[str]  # each with its line end

CONTAINERS = r"\ufeff?[ \t>]*"  # the indentation and marks of the lists, admonitions and quotations around a line
ITEM = rf"{CONTAINERS}(?:[-*+]|\d+[.)])[ \t]+(?:\[[ xX]\] )?"
FENCE = rf"(?:{ITEM}|{CONTAINERS})(?:```|~~~)"
NO_PARAGRAPH = rf"{FENCE}|{CONTAINERS}(?:$|#{{1,6}} |!!!|\?\?\?|:::|===|---|<)"


class Unplaceable(Exception):
    pass


def is_inline(lines: Lines, command: Command) -> bool:
    """Whether a code span opens before it on its line."""
    line = lines[command.line - 1]
    at = line.find(command.text.partition("\n")[0])
    return "`" in (line if at < 0 else line[:at])


def with_inline(lines: Lines, command: Command, new: str) -> Iterator[Lines]:
    """One for each code span that holds the command, on its line or wrapped onto the next."""
    at = command.line - 1
    text = "".join(lines[at : at + 2])
    in_table = "\\|" in lines[at] or lines[at].lstrip().startswith("|")
    written = r"[\s>]+".join(re.escape(word).replace(r"\|", r"\\?\|") for word in command.text.split())
    for found in re.finditer(rf"(`+) ?([^`\n]{{0,40}}? )??{written} ?\1(?!`)", text):
        ticks = "`" * max([len(found[1]), *(len(run) + 1 for run in re.findall("`+", new))])
        code, space = (found[2] or "") + (new.replace("|", "\\|") if in_table else new), " " * ("`" in new)
        yield [
            *lines[:at],
            *split(f"{text[: found.start()]}{ticks}{space}{code}{space}{ticks}{text[found.end() :]}"),
            *lines[at + 2 :],
        ]


def with_block(lines: Lines, commands: Sequence[Command], new: Sequence[str]) -> Lines:
    """What stands between the commands, such as comments and sample output, stays."""
    lines = lines.copy()
    opcodes = SequenceMatcher(None, [each.text for each in commands], new, autojunk=False).get_opcodes()
    for tag, i, j, k, m in reversed(opcodes):
        if tag != "equal":
            _replace(lines, commands, range(i, j), new[k:m])
    return lines


def _replace(lines: Lines, commands: Sequence[Command], old: range, new: Sequence[str]) -> None:
    """Of more new commands than old, those that are most like the old ones take their places."""

    def likeness(shift: int) -> float:
        return sum(
            SequenceMatcher(None, commands[at].text, text).ratio() for at, text in zip(old, new[shift:], strict=False)
        )

    shift = max(range(max(len(new) - len(old), 0) + 1), key=likeness)
    _insert(lines, commands, old.stop, new[shift + len(old) :])
    for at in reversed(old):
        command, texts = commands[at], new[shift + at - old.start :]
        lines[command.line - 1 : _end(command)] = _written(lines, command, texts[0]) if texts else []
    if shift:
        model = commands[old.start]._replace(text=new[shift])
        _insert(lines, [model], 0, new[:shift])


def _insert(lines: Lines, commands: Sequence[Command], before: int, new: Sequence[str]) -> None:
    if new:
        model = commands[min(before, len(commands) - 1)]
        at = _above_comments(lines, model) if before < len(commands) else _end(model)
        lines[at:at] = [line for text in new for line in _written(lines, model, text, fresh=True)]


def with_step_before(lines: Lines, step: Step, new: Sequence[str]) -> Iterator[Lines]:
    """A block of its own; in a list, a sentence, so that no item is renumbered."""
    at = _start(lines, step)
    line, end = lines[at], _line_end(lines[at])
    if (item := re.match(ITEM, line)) and not any("\n" in text or "`" in text for text in new):
        yield [*lines[:at], item[0] + "".join(f"Run `{text}`. " for text in new) + line[item.end() :], *lines[at + 1 :]]
    prefix = _containers(line)
    fence = "`" * max([3, *(len(run) + 1 for text in new for run in re.findall("`+", text))])
    block = [f"{fence}bash", *"\n".join(new).split("\n"), fence, ""]
    if at and not re.fullmatch(rf"{CONTAINERS}\s*", lines[at - 1]):
        block.insert(0, "")
    yield [*lines[:at], *(f"{prefix}{each}".rstrip(" " * (not each)) + end for each in block), *lines[at:]]


def split(text: str) -> Lines:
    """As git does, at line feeds alone."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _written(lines: Lines, command: Command, text: str, fresh: bool = False) -> Lines:
    """The text, with the command's indentation and prompts. Unless it is `fresh`, lines that it shares are kept."""
    sources, rows = lines[command.line - 1 : _end(command)], command.text.split("\n")
    margins = [_margins(source, row) for source, row in zip(sources, rows, strict=True)]
    first, end = margins[0][0], _line_end(sources[0])
    later = next((prefix for (prefix, _), row in zip(margins[1:], rows[1:], strict=True) if row), _containers(first))
    later = _containers(first) if fresh else later
    kept = {} if fresh else dict(zip(rows[1:], sources[1:], strict=True))
    head, *rest = text.split("\n")
    written = [first + head + end, *(kept.get(row) or (later + row if row else later.rstrip()) + end for row in rest)]
    if not fresh:  # such as a comment
        written[-1] = written[-1].rstrip("\r\n").removesuffix(margins[-1][1]) + margins[-1][1] + end
    return written


def _margins(source: str, row: str) -> tuple[str, str]:
    """What stands before and after a command's line in the page's."""
    line = source.rstrip("\r\n")
    if (at := line.replace("\xa0", " ").find(row) if row else len(line)) < 0:
        raise Unplaceable
    return line[:at], line[at + len(row) :]


def _end(command: Command) -> int:
    return command.line + command.text.count("\n")


def _above_comments(lines: Lines, command: Command) -> int:
    """Those just above a command are about it. Where its prompt is `#`, they cannot be told from commands."""
    at = command.line - 1
    while (
        at and re.match(rf"{CONTAINERS}# ", lines[at - 1]) and not re.match(rf"{CONTAINERS}#", lines[command.line - 1])
    ):
        at -= 1
    return at


def _start(lines: Lines, step: Step) -> int:
    """The first line of the step's paragraph, or of the one that leads in to its block."""
    at = step.line - 1
    if not step.text and not any(is_inline(lines, each) for each in getattr(step, "commands", ())):
        at = next((row for row in range(at, -1, -1) if re.match(FENCE, lines[row])), at)
        lead = next((row for row in range(at - 1, -1, -1) if not re.fullmatch(rf"{CONTAINERS}\s*", lines[row])), at)
        if re.match(NO_PARAGRAPH, lines[lead].rstrip()):
            return at
        at = lead
    while at and not re.match(ITEM, lines[at]) and not re.match(NO_PARAGRAPH, lines[at - 1].rstrip()):
        at -= 1
    return at


def _containers(line: str) -> str:
    return re.sub(r"[^ \t>].*", "", line.lstrip("\ufeff"), flags=re.DOTALL).rstrip("\r\n")


def _line_end(line: str) -> str:
    return "\r\n" if line.endswith("\r\n") else "\n"
