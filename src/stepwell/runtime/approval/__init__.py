"""A second person's approval of commands: `rules` says which need it, and `gate` holds those back."""
