"""The bundled scripts. Each NAME.neuro here is a command, and documents itself in its leading comments."""

from types import MappingProxyType

# The language reads no files, not even to list these.
SCRIPTS = MappingProxyType(
    {
        "require": "Fail unless all of these programs are installed.",
        "retry": "Run a command up to three times, until it succeeds.",
        "summarize": "Ask the model to sum up a file.",
        "why": "Ask the model about the error that has just happened.",
    }
)
