"""Sending a session to a model."""

import json
from dataclasses import replace

from stepwell.commands.calls import Call, command
from stepwell.commands.chat_state import Chat, search
from stepwell.commands.chats.changes import DEFAULT_SYSTEM, activate, add_message, chats, create
from stepwell.commands.chats.keys import ChosenKeys
from stepwell.commands.chats.models import NamedModel, NamedModels, create_model
from stepwell.commands.scope import Environment, truthy
from stepwell.engine.effects.models import THINKING_END, THINKING_START, CallModel, ModelReply, Turn, harmless
from stepwell.engine.effects.providers import PROVIDERS
from stepwell.engine.entries import Work
from stepwell.engine.signals import Failure


@command("send", "TEXT", options="include_thinking")
def send(call: Call) -> Work[None]:
    r"""Send a message to the model in the active session, and print the reply, which is then ${1}.

    The model's thinking is printed too, and is kept in the session only with include_thinking=true.
    Example: \send What does this error mean? ${_error}
    """
    text, store = call.required_text("a message"), chats(call)
    chat = store.active or (yield from create(call, store.free_name(), DEFAULT_SYSTEM, []))
    model = call.services.shared(NamedModels).active or (yield from create_model(call, "default_model", "", {}))
    # A second try after a failed call must not say everything twice.
    if [(last.role, last.content) for last in chat.messages[-1:]] != [("user", text)]:
        yield from add_message(call, chat, "user", text)
    store.active_id = chat.id
    stream = truthy(call.scope.get("_stream") or "true") and not call.services.task.silenced
    keep_thinking, show_thinking = call.flag("include_thinking"), model.parameters.get("reasoning_summary") != "none"
    reply = yield from _call(call, replace(_request(chat, model), stream=stream, show_thinking=show_thinking))
    yield from add_message(call, chat, "assistant", _thinking(reply) * keep_thinking + reply.text)
    activate(call, chat)
    call.scope.put_data("_output", reply.text)
    printed = _thinking(reply) * show_thinking + reply.text
    if stream:
        call.printed += printed.removesuffix("\n") + "\n"
    else:
        call.print(harmless(printed))


@command("llm-call", options="model_id session_id dry_run debug_network")
def llm_call(call: Call) -> Work[None]:
    r"""Send a session as it stands, and store the reply in _output without adding it to the session.

    dry_run=true prints the request and sends nothing. The HTTP exchange is in _debug_network after a reply.
    Example: \llm-call[session_id=triage, model_id=careful]
    """
    chat, models = chats(call).exact(call.option("session_id")), call.services.shared(NamedModels)
    model = models.active
    if wanted := call.option("model_id"):
        model = search(models.all, "model", wanted, by_id=any(known.id == wanted for known in models.all))
    if "debug_network" in call.options and not call.flag("debug_network"):
        call.ignore("debug_network", "_debug_network is always set")
    request = _request(chat, model)
    if call.flag("dry_run"):
        messages = [turn._asdict() for turn in request.turns]
        shown = {"model": request.model or None, **request.parameters, "system": request.system, "messages": messages}
        call.report(json.dumps(shown, indent=2, ensure_ascii=False))
    elif not chat.messages:
        raise Failure(f"session '{chat.name}' has no messages to send")
    else:
        call.scope.put_data("_output", (yield from _call(call, request)).text)


def _request(chat: Chat, model: NamedModel | None) -> CallModel:
    turns = tuple(Turn(message.role, message.content) for message in chat.messages)
    return CallModel(turns, chat.system, model.model if model else "", model.parameters if model else {})


def _thinking(reply: ModelReply) -> str:
    return "".join(THINKING_START + block + THINKING_END for block in reply.thinking)


def _call(call: Call, request: CallModel) -> Work[ModelReply]:
    describe = call.scope.describe
    describe("#llm_", call_success="false", response="", text_content="", thinking_blocks_count=0)
    describe("#llm_", thinking_blocks_rendered="")
    describe("_debug_", network="")
    # Keys only: an address would let a fence send the person's own key elsewhere, unasked.
    keys = {name: value for name, value in call.services.shared(Environment).items() if name.endswith("_API_KEY")}
    chosen = call.services.shared(ChosenKeys)
    keys |= {PROVIDERS[provider].key_variables[0]: key for provider, key in chosen.values.items()}
    # A runbook sends nothing anywhere until the person who runs it has chosen a model.
    may_default = call.services.task.guard is None
    try:
        reply = yield from replace(request, keys=keys, key_sources=dict(chosen.sources), may_default=may_default)
        for warning in reply.warnings:
            call.warn(warning)
        describe("_debug_", network=reply.exchange)
        usage = reply.usage
        cost = "unknown" if usage.cost is None else f"{usage.cost:.6f}"
        describe("#llm_", input_tokens=usage.input_tokens, output_tokens=usage.output_tokens, cost=cost)
        text = reply.answer()
    except Failure as failure:
        kind = "client_error" if failure.status is None else "api_error"
        describe("#llm_error_", code=failure.status or "failed", message=failure.message, type=kind)
        raise
    describe("#llm_error_", code="", message="", type="")
    describe("#llm_", call_success="true", response=text, text_content=text, thinking_blocks_count=len(reply.thinking))
    describe("#llm_", thinking_blocks_rendered=_thinking(reply))
    return reply
