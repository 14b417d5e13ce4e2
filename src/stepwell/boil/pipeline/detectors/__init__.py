"""Stage 1: from a command's output to clues. A detector sees only text."""

from stepwell.boil.pipeline.detectors import c, files, node, python, rust

DETECTORS = (
    files.missing_file,
    files.missing_directory,
    files.missing_run_bit,
    files.make_target,
    python.missing_module,
    python.missing_import,
    python.undefined_name,
    python.missing_attribute,
    python.abstract_method,
    python.syntax_error,
    c.missing_header,
    c.undeclared,
    c.unused,
    c.undefined_symbol,
    rust.missing_source,
    rust.unresolved,
    rust.unused,
    node.missing_module,
    node.undefined_name,
)


def reports_unused_code(output: str) -> bool:
    """Whether a compiler objects to code that has lost its last user."""
    return any(c.unused(output)) or any(rust.unused(output))
