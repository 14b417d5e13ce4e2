"""What the parts of a live run share."""

from dataclasses import asdict
from functools import partial

from stepwell.engine.checkpoints import Checkpointer
from stepwell.engine.effects.people import Recover
from stepwell.engine.machine import Machine
from stepwell.engine.notices import Remarked
from stepwell.gradual import at_once
from stepwell.host.context import HostSettings, Terminal, Throttle, unthrottled
from stepwell.runtime.authority import Authority
from stepwell.runtime.journal import Journal
from stepwell.runtime.languages import Languages
from stepwell.runtime.launch.launching import Launch
from stepwell.runtime.policy import Policy
from stepwell.runtime.recent import Recent
from stepwell.runtime.secrets.vault import Vault
from stepwell.store import RunInfo, Store
from stepwell.store.events import Record, Spent
from stepwell.store.options import Options
from stepwell.store.ownership import Ownership
from stepwell.store.usage import UsageTotals


class RunState:
    """A run's machine, journal, secrets and options. `Run` adds the parts that act on them."""

    def __init__(
        self,
        store: Store,
        info: RunInfo,
        ownership: Ownership,
        launch: Launch,
        options: Options,
        actor: str,
        terminal: Terminal | None,
        authority: Authority,
    ) -> None:
        self.store = store
        self.info = info
        self.launch = launch
        self.actor = actor
        self.ownership = ownership
        self.languages = Languages()
        self.machine = Machine(self.languages)
        self.checkpointer = Checkpointer(self.machine, self.languages.catalog.save)
        self.machine.observer = self.checkpointer
        self.recent = Recent()
        self.usage = UsageTotals()
        self.journal = Journal(store, info, ownership, self.machine, self.languages.catalog)
        self.journal.listeners += [self.recent, self._count_usage]
        self.vault = Vault(partial(at_once, self.journal.record))
        self.vault.declared.update(
            each.name for each in (launch.program.inputs if launch.program else ()) if each.secret
        )
        self.policy = Policy(options, launch.variables)
        self.authority = authority
        account = authority.account_of(info.owner)
        self.environment = authority.environment(account)
        self.throttle: Throttle = unthrottled  # a process with many runs sets its own
        limits = options.step_timeout, options.model, options.model_url
        self.settings = HostSettings(
            launch.directory,
            self.environment,
            terminal,
            *limits,
            warn=self.warn,
            account=account,
            throttle=self._throttled,
        )

    def warn(self, text: str) -> None:
        self.journal.record(Remarked(0, text, "warning"))

    @property
    def interrupting(self) -> bool:
        """An interruption has yet to be dealt with."""
        effects = (request.effect for request in self.machine.requests.values())
        return any(isinstance(effect, Recover) and effect.failure.interrupted for effect in effects)

    def _throttled(self, size: int) -> float:
        return self.throttle(size)

    def _count_usage(self, record: Record) -> None:
        calls = self.usage.calls
        self.usage(record)
        if self.usage.calls > calls:
            self.journal.follow_with(Spent(asdict(self.usage)))
