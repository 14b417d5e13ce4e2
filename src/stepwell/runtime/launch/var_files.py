"""Files of values and of hosts, as people save them."""

import io
import json
import re
import shlex
from pathlib import Path
from typing import Any

from stepwell.engine.frames import as_number
from stepwell.engine.text import BadInput, decode
from stepwell.host.system import read_bytes

MAX_BYTES = 4 * 2**20


def read_variables(path: Path) -> dict[str, Any]:
    text, name, suffix = _text(path), str(path), path.suffix.lower()
    try:
        if suffix == ".json" or text.lstrip().startswith("{"):
            found = json.loads(text, parse_float=as_number, parse_constant=str)
        else:
            found = _yaml(text, name) if suffix in (".yaml", ".yml") else _dotenv(text, name)
    except json.JSONDecodeError as error:
        raise BadInput(f"not valid JSON: {error.msg}", name, error.lineno) from None
    except (RecursionError, ValueError):
        raise BadInput("it is nested too deeply, or holds too long a number", name) from None
    if not isinstance(found, dict):
        raise BadInput("it must map names to values", name)
    return found


def read_hosts(path: Path) -> list[str]:
    """A line is a command that opens a shell, or just a host for ssh."""
    hosts = []
    for number, line in enumerate(_text(path).split("\n"), 1):
        entry = re.sub(r"(^|\s)#.*", "", line.replace("\xa0", " ")).strip()
        if entry and len(entry.split()) == 1 and not re.fullmatch(r"\w[\w@.:%-]*", entry):
            raise BadInput(f"{entry} is not a host name; put one host, or one command, on each line", str(path), number)
        if entry:
            hosts.append(entry if len(entry.split()) > 1 else f"ssh {shlex.quote(entry)}")
    if not hosts:
        raise BadInput("it lists no hosts", str(path))
    return hosts


def _text(path: Path) -> str:
    return decode(read_bytes(path, str(path), MAX_BYTES), str(path))


def _dotenv(text: str, name: str) -> dict[str, str]:
    from dotenv.parser import parse_stream

    found = {}
    for binding in parse_stream(io.StringIO(text)):
        if binding.error or (binding.key and binding.value is None):
            original = binding.original
            blank = len(original.string) - len(original.string.lstrip())
            raise BadInput("write this line as NAME=VALUE", name, original.line + original.string.count("\n", 0, blank))
        if binding.key:
            found[binding.key] = binding.value or ""
    return found


def _yaml(text: str, name: str) -> Any:
    import yaml

    def plain(node: yaml.Node, seen: set[int]) -> Any:
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else {"true": True, "false": False}.get(node.value, as_number(node.value))
        if id(node) in seen:  # a few lines of aliases can stand for gigabytes
            raise BadInput("an alias may stand only for a single value", name, node.start_mark.line + 1)
        seen.add(id(node))
        if isinstance(node, yaml.MappingNode):
            return {str(key.value): plain(value, seen) for key, value in node.value}
        return [plain(item, seen) for item in node.value]

    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        line = mark.line + 1 if (mark := getattr(error, "problem_mark", None)) else 0
        raise BadInput(
            f"not valid YAML: {getattr(error, 'problem', 'a character is not allowed')}", name, line
        ) from None
    return plain(root, set()) if root else {}
