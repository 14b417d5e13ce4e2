"""The properties of `$server_options`."""

from collections.abc import Iterable

from stepwell.moo.values import MAX_INT, Limits
from stepwell.moo.world.objects import BUILT_IN, MooObject
from stepwell.moo.world.world import World

# For each of these, its default and the least that it counts as.
NUMBERS = {
    "fg_ticks": (60_000, 100),
    "bg_ticks": (30_000, 100),
    "fg_seconds": (5, 1),
    "bg_seconds": (3, 1),
    "max_stack_depth": (50, 50),
    "connect_timeout": (300, 0),
    "dump_interval": (3600, 60),
    "pcre_match_max_iterations": (1000, 100),
}
SIZES = {"string": "max_string_concat", "list": "max_list_value_bytes", "map": "max_map_value_bytes"}
SMALLEST_SIZE_LIMIT = 1021
MAX_DEPTH = 2000


class Options:
    def __init__(self, world: World) -> None:
        self._world = world
        self.limits = Limits()
        self.protected: set[str] = set()  # builtins and built-in properties that are for wizards only

    def number(self, name: str) -> int:
        return self._number(self._world.options(), name)

    def count(self, name: str, default: int) -> int:
        value = self._world.option(name)
        return value if type(value) is int else default

    def allowance(self, foreground: bool) -> tuple[int, int, int]:
        """Ticks, seconds and depth for a burst."""
        ticks, seconds = ("fg_ticks", "fg_seconds") if foreground else ("bg_ticks", "bg_seconds")
        options = self._world.options()
        return (
            self._number(options, ticks),
            self._number(options, seconds),
            min(self._number(options, "max_stack_depth"), MAX_DEPTH),
        )

    def load(self, builtins: Iterable[str]) -> None:
        """Those that are consulted too often to be looked up each time."""
        world = self._world
        for kind, name in SIZES.items():
            size = self.count(name, Limits.DEFAULT)
            setattr(self.limits, kind, MAX_INT if size <= 0 else max(size, SMALLEST_SIZE_LIMIT))
        self.limits.catchable = bool(world.option("max_concat_catchable"))
        protected = {name for name in (*builtins, *BUILT_IN) if world.option(f"protect_{name}")}
        if protected != self.protected:
            self.protected.clear()  # compiled code holds this very set
            self.protected |= protected
            world.forget_compiled_code()

    def _number(self, options: MooObject | None, name: str) -> int:
        default, least = NUMBERS[name]
        if options is None or name not in options.slots:
            return default
        value = self._world.value(options, name)
        return default if type(value) is not int else value if value > least else least
