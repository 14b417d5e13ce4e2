"""The entries that decide what comes next: sections, choices, calls, background tasks and hosts."""
