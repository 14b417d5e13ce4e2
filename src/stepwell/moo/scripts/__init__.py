"""MOO within a run: `.moo` files, fences in runbooks, and `;code` at a prompt."""
