"""NeuroShell's short codes for models.

A code always means the same model, so that a script never pays for one that it did not name. The retirements are
those in pydantic-ai's data, to which a test holds them: naming a model must not wait seconds for that import.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from stepwell.engine.effects.providers import Retirement


class CodedModel(NamedTuple):
    model: str
    codes: str
    retirement: Retirement | None = None


CODED_MODELS = (
    CodedModel("anthropic:claude-3-opus-20240229", "CO37", Retirement("2026-01-05", "claude-opus-4-8")),
    CodedModel("anthropic:claude-3-7-sonnet-20250219", "CS37", Retirement("2026-02-19", "claude-sonnet-5-5")),
    CodedModel("anthropic:claude-opus-4-20250514", "CO4", Retirement("2026-06-15", "claude-opus-4-8")),
    CodedModel("anthropic:claude-opus-4-1", "CO41", Retirement("2026-08-05", "claude-opus-4-8")),
    CodedModel("anthropic:claude-sonnet-4-0", "CS4", Retirement("2026-06-15", "claude-sonnet-5-5")),
    CodedModel("anthropic:claude-sonnet-4-5", "CS45", Retirement("2026-11-30", "claude-sonnet-5-5")),
    CodedModel("gemini:gemini-2.5-flash", "GM25F", Retirement("2026-12-01", "gemini-3.5-flash-lite")),
    CodedModel("gemini:gemini-2.5-flash-lite", "GM25FL"),
    CodedModel("gemini:gemini-2.5-pro", "GM25P", Retirement("2026-12-01", "gemini-3.8-flash")),
    CodedModel("openai:gpt-4o", "G4OC G4O"),
    CodedModel("openai:gpt-4.1", "G41C G41"),
    CodedModel("openai:gpt-5", "G5C G5R", Retirement("2026-12-11", "gpt-6.1-sol")),
    CodedModel("openai:gpt-5-mini", "G5MC G5MR", Retirement("2026-12-11", "gpt-6.1-terra")),
    CodedModel("openai:gpt-5-nano", "G5NC G5NR", Retirement("2026-12-11", "gpt-6-luna")),
    CodedModel("openai:o1", "O1R O1", Retirement("2026-10-23", "gpt-5.6-sol")),
    CodedModel("openai:o1-pro", "O1PR O1P", Retirement("2026-10-23", "gpt-5.6-sol")),
    CodedModel("openai:o3", "O3R O3", Retirement("2026-12-11", "gpt-6.1-sol")),
    CodedModel("openai:o3-pro", "O3PR", Retirement("2026-12-11", "gpt-6.1-sol")),
    CodedModel("openai:o4-mini", "O4MC O4MR O4M", Retirement("2026-10-23", "gpt-5.6-terra")),
)
CODES: Mapping[str, CodedModel] = MappingProxyType({code: row for row in CODED_MODELS for code in row.codes.split()})
