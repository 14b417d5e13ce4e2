"""Sending a session to a model."""

import json
from dataclasses import replace

from stepwell.commands.calls import Call, Command, command
from stepwell.commands.chats.changes import DEFAULT_SYSTEM, activate, add_message, chats, create
from stepwell.commands.chats.models import NamedModel, NamedModels, create_model
from stepwell.commands.chats.store import Chat, search
from stepwell.commands.scope import Environment, truthy
from stepwell.engine.effects.models import CallModel, ModelReply, Turn, harmless
from stepwell.engine.entries import Work
from stepwell.engine.signals import Failure


@command("send", "TEXT", options="include_thinking")
def send(call: Call) -> Work[None]:
    r"""Send a message to the model in the active session, and print the reply, which is then ${1}.

    Example: \send What does this error mean? ${_error}
    """
    text, store = call.required_text("a message"), chats(call)
    chat = store.active or (yield from create(call, store.free_name(), DEFAULT_SYSTEM, []))
    model = call.services.shared(NamedModels).active or (yield from create_model(call, "default", "", {}))
    # A second try after a failed call must not say everything twice.
    if [(last.role, last.content) for last in chat.messages[-1:]] != [("user", text)]:
        yield from add_message(call, chat, "user", text)
    store.active_id = chat.id
    stream = truthy(call.scope.get("_stream") or "true") and not call.services.task.silenced
    reply = yield from _call(call, _request(chat, model, stream=stream))
    thinking = [f"<thinking>\n{block}\n</thinking>" for block in reply.thinking if call.flag("include_thinking")]
    yield from add_message(call, chat, "assistant", "\n\n".join([*thinking, reply.text]))
    activate(call, chat)
    call.scope.put_data("_output", reply.text)
    if stream:
        call.printed += reply.text.removesuffix("\n") + "\n"
    else:
        call.print(harmless(reply.text))


@command("llm-call", options="model_id session_id dry_run")
def llm_call(call: Call) -> Work[None]:
    r"""Send a session as it stands, and store the reply in _output without adding it to the session.

    dry_run=true prints the request and sends nothing.
    Example: \llm-call[session_id=triage, model_id=careful]
    """
    chat, models = chats(call).exact(call.option("session_id")), call.services.shared(NamedModels)
    model = models.active
    if wanted := call.option("model_id"):
        model = search(models.all, "model", wanted, by_id=any(known.id == wanted for known in models.all))
    request = _request(chat, model, stream=False)
    if call.flag("dry_run"):
        messages = [turn._asdict() for turn in request.turns]
        shown = {"model": request.model or None, **request.parameters, "system": request.system, "messages": messages}
        call.report(json.dumps(shown, indent=2, ensure_ascii=False))
    elif not chat.messages:
        raise Failure(f"session '{chat.name}' has no messages to send")
    else:
        call.scope.put_data("_output", (yield from _call(call, request)).text)


def _request(chat: Chat, model: NamedModel | None, *, stream: bool) -> CallModel:
    turns = tuple(Turn(message.role, message.content) for message in chat.messages)
    return CallModel(turns, chat.system, model.model if model else "", model.parameters if model else {}, stream=stream)


def _call(call: Call, request: CallModel) -> Work[ModelReply]:
    describe = call.scope.describe
    describe("#llm_", call_success="false", response="", text_content="", thinking_blocks_count=0)
    # Keys only: an address would let a fence send the person's own key elsewhere, unasked.
    keys = {name: value for name, value in call.services.shared(Environment).items() if name.endswith("_API_KEY")}
    try:
        reply = yield from replace(request, keys=keys)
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
    return reply


# Older scripts set up keys and clients with these.
load_keys = Command("llm-api-load", lambda call: None, help="Do nothing: keys are read from the environment.")
activate_key = load_keys._replace(name="llm-api-activate")
activate_client = load_keys._replace(name="llm-client-activate")
new_anthropic_client = load_keys._replace(name="anthropic-client-new")
new_gemini_client = load_keys._replace(name="gemini-client-new")
new_openai_client = load_keys._replace(name="openai-client-new")
