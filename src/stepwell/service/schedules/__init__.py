"""Schedules: a runbook's `read` steps, or a run with stated consent, on a cron line."""
