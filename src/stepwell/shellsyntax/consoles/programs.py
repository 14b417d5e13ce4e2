"""Which commands open a console, and for what language."""

import re

from stepwell.shellsyntax.arguments import Arguments, has_option
from stepwell.shellsyntax.tables.programs import CONSOLES, FRAMEWORK_CONSOLES


def opened(arguments: Arguments) -> str:
    """The language of the console that waits for input, if the program is given no work."""
    program, texts = arguments.program, [word.text for word in arguments.words]
    if texts[-1:] in (["--help"], ["--version"], ["-V"]):
        return ""
    if program.endswith(("rails", "manage.py", "django-admin")) or (
        program == "python" and "manage.py" in "".join(texts[:1])
    ):
        line = " ".join([program, *texts])
        return next((language for pattern, language in FRAMEWORK_CONSOLES.items() if re.search(pattern, line)), "")
    if (console := CONSOLES.get(program)) is None:
        return ""
    if len(arguments.operands) > console.operands or any(word.text.endswith(".js") for word in arguments.operands):
        return ""
    if not console.work:
        return console.language if all(option.known for option in arguments.options) else ""
    has_work = arguments.has(*console.work.split()) if arguments.is_strict else has_option(texts, *console.work.split())
    return "" if has_work else console.language


def only_opens(word: str, arguments: Arguments) -> bool:
    """Whether the command that opens a console surely does nothing else: ./psql may not be psql."""
    is_usual = "/" not in word or re.search(r"^/.*/bin/[^/]+$|\bbin/rails$|manage\.py$", word)
    is_known = not arguments.is_strict or all(option.known for option in arguments.options)
    return bool(is_usual) and is_known
