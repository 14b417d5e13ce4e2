"""How a server was asked to run."""

from pathlib import Path
from typing import NamedTuple


class Settings(NamedTuple):
    database: Path
    out: Path
    host: str
    port: int
    exec_dir: Path
    file_dir: Path
    outbound: bool
    checkpoint: float | None  # seconds between them; None leaves it to the database
    drop_suspended: bool
