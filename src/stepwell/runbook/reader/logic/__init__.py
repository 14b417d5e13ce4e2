"""The sentences that add logic to a runbook."""
