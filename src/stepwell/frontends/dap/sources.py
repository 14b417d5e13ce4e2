"""Files and lines, as the editor spells and counts them."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from stepwell.frontends.dap.arguments import Arguments
from stepwell.frontends.dap.client import Body
from stepwell.service.debugging import real_file
from stepwell.service.errors import BadInput


def path_of(text: str) -> str:
    if not text.startswith("file://"):
        return os.path.expanduser(text)  # noqa: PTH111 - Path's raises for an unknown user
    try:
        path = unquote(urlsplit(text).path)
    except ValueError:
        path = ""
    if not path or "\0" in path:
        raise BadInput("this is not a file's URI", text)
    return path


def existing_file(path: Path) -> Path:
    """Reading a pipe or a device could wait for ever."""
    if not os.path.isfile(path):  # noqa: PTH113 - Path's raises for a name that is too long
        raise BadInput("no such file", str(path))
    return path.absolute()


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


class Sources:
    def __init__(self, client: Arguments) -> None:
        self.folder = Path()  # the run's, in which a script's relative path starts
        self.own = "", ""  # the launched file as its steps name it, and its path
        self.first_column = int(client.get("columnsStartAt1", True))
        self._line_offset = 0 if client.get("linesStartAt1", True) else 1
        self._uris = client.get("pathFormat", "path") == "uri"
        self._spellings: dict[Path, Path] = {}  # by real path

    def line_in(self, line: int) -> int:
        return line + self._line_offset

    def line_out(self, line: int) -> int:
        return max(line, 1) - self._line_offset

    def learn(self, path: Path) -> None:
        """Under any other spelling, the editor would open the file again, without its breakpoints."""
        self._spellings |= {real(each): each for each in (*path.parents, path) if ".." not in each.parts}

    def file_of(self, source: Arguments) -> Path:
        path = Path(path_of(source.need("path", str))).absolute()
        self.learn(path)
        return real(path)

    def located(self, file: str) -> Path:
        """The real path of a step's file."""
        return real(Path(self.own[1])) if file == self.own[0] else real_file(self.folder, file)

    def source(self, file: str) -> Body | None:
        """A verb, and code that was typed, have none."""
        path = self.located(file)
        if not os.path.isfile(path):  # noqa: PTH113
            return None
        known = next((each for each in (path, *path.parents) if each in self._spellings), path)
        spelled = self._spellings.get(known, known) / path.relative_to(known)
        return {"name": spelled.name, "path": spelled.as_uri() if self._uris else str(spelled)}
