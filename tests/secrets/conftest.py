from tests.runs.conftest import folder, start, terminal  # noqa: F401
