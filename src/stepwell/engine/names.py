"""Names as people type them."""

import re


def loosely(name: str) -> str:
    """Without case and punctuation, so that `pod_name` is `<Pod name>`."""
    return re.sub(r"[\W_]+", "", name).lower()
