"""The errors that boil raises."""


class BoilError(Exception):
    """An error that ends the repair. The message names the cause and is fit to show."""


class Unsafe(BoilError):
    """A change that would break one of the safety rules, and so was not made."""
