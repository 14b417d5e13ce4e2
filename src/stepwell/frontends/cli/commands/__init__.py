"""One module for each subcommand, named after it. Each defines `command` and imports only click at the top."""
