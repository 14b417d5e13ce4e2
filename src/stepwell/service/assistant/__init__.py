"""What an AI assistant may do: find a runbook, run its `read` steps, and read runs. It can consent to nothing."""

from stepwell.service.assistant.session import Assistant

__all__ = ["Assistant"]
