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
    if paragraph.is_cell or not re.fullmatch(r"(?:\$ )?[a-z][^`\n]{3,1000}[^.:,`\n]", source):
        return None
    is_command = source.startswith("$ ") or (has_shell_features(source) and classify(source) == "command")
    return Code(source, paragraph.sentences[0].line, "", "it is not marked as code") if is_command else None
