"""Commands that their author forgot to mark as code."""

import re

from stepwell.runbook.reader.code.command_detection import classify, has_shell_features
from stepwell.runbook.reader.markup.blocks import Block, Code, Paragraph, parts


def with_bare_commands(blocks: list[Block]) -> list[Block]:
    for part in (part for block in blocks for part in parts(block)):
        part.blocks = with_bare_commands(part.blocks)
    return [_as_code(block) or block if isinstance(block, Paragraph) else block for block in blocks]


def _as_code(paragraph: Paragraph) -> Code | None:
    source = paragraph.source
    if paragraph.is_cell or not re.fullmatch(r"(?:\$ )?[a-z][^`]{3,1000}[^.:,`\n]", source):
        return None
    is_command = all(map(_is_command, source.split("\n")))
    return Code(source, paragraph.sentences[0].line, "", "it is not marked as code") if is_command else None


def _is_command(line: str) -> bool:
    if line.startswith("$ "):
        return True
    # Many programs are named with everyday words, so only these go without an option or a pipe.
    is_terse = re.fullmatch(
        r"(?:git|kubectl|helm|terraform|docker|systemctl|sudo)(?: \S+){1,2}|sudo systemctl \w+ \S+", line
    )
    return bool(is_terse or has_shell_features(line)) and classify(line) == "command"
