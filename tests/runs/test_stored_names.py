"""Stored names are a format. stores/names.json has those that were released, and only ever gains more."""

import json
import re
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from typing import get_args

import stepwell
from stepwell.engine import inputs, notices
from stepwell.engine.effects import Effect
from stepwell.engine.entries import Entry
from stepwell.runtime.languages import Languages
from stepwell.store import codec, events, names
from stepwell.store.checkpoints import ENGINE_TYPES

RELEASED = Path(__file__).with_name("stores") / "names.json"
# Typed code, a dry run and the MOO server make no checkpoints, and a MOO task holds them back while it lives.
NEVER_STORED = (
    "stepwell.runbook.execution.steering.typed_code",
    "stepwell.runbook.execution.steps.dry_run",
    "stepwell.runtime.questions.prompt",  # the dispatcher's own question
    "stepwell.moo.server",
    "stepwell.moo.runtime",
)


def checkpoint_types():
    languages, found = Languages(), dict(ENGINE_TYPES)
    for language in ("runbook", "neuro", "moo"):
        found |= {f"{language}.{name}": stored for name, stored in languages(language).stored_types().items()}
    return found


def field_names(kind):
    return list(codec.stored_fields(kind)) if hasattr(kind, "_fields") or hasattr(kind, "__dataclass_fields__") else []


def present():
    records = {name: field_names(names.type_of(name)) for name in names.PATHS}
    return records | {name: each.fields.split() or field_names(each.kind) for name, each in checkpoint_types().items()}


def concrete(kind):
    """Its subclasses in the product that nothing else builds on."""
    for module in walk_packages(stepwell.__path__, "stepwell."):
        if not module.name.startswith(("stepwell.frontends", "stepwell.boil", "stepwell.host", "stepwell.__main__")):
            import_module(module.name)
    return _leaves(kind)


def _leaves(kind):
    below = [each for each in kind.__subclasses__() if each.__module__.startswith("stepwell.")]
    return {leaf for each in below for leaf in _leaves(each)} or {kind}


def test_no_released_name_or_field_is_renamed_removed_or_reordered():
    now = present()
    for name, fields in json.loads(RELEASED.read_text()).items():
        assert now[name][: len(fields)] == fields, name


def test_every_event_and_effect_has_a_stored_name():
    own = {each for each in vars(events).values() if hasattr(each, "_fields") and each is not events.Record}
    effects = {each for each in concrete(Effect) if not each.__module__.startswith(NEVER_STORED)}
    kinds = {*own, *get_args(inputs.Input), *get_args(notices.Notice), *effects}
    assert [kind for kind in kinds if names.name_of(kind) is None] == []


def test_every_entry_can_be_stored():
    stored = {each.kind for each in checkpoint_types().values()}
    assert [kind for kind in concrete(Entry) - stored if not kind.__module__.startswith(NEVER_STORED)] == []


def test_all_that_a_run_shares_between_its_tasks_can_be_stored():
    texts = (path.read_text() for path in Path(stepwell.__file__).parent.rglob("*.py"))
    shared = {name for text in texts for name in re.findall(r"\.shared\(([A-Z]\w+)\)", text)}
    assert "Chats" in shared
    assert shared - {each.kind.__name__ for each in checkpoint_types().values() if each.save} == set()


if __name__ == "__main__":  # at a release: python -m tests.runs.test_stored_names
    lines = (f"{json.dumps(name)}: {json.dumps(fields)}" for name, fields in sorted(present().items()))
    RELEASED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
