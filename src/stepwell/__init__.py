"""Run your runbooks like programs."""
