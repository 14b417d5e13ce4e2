import json

from stepwell.engine.effects import Effect
from stepwell.engine.effects.models import CallModel, ModelReply, Usage
from stepwell.engine.signals import Failure
from tests.commands.rig import run

USAGE = Usage(12, 3, None, "local:x")
HELLO = ModelReply("Hello.", USAGE, ("Hm.",))


def test_send_carries_the_conversation_on():
    rig = run(r"\send one", r"\send[include_thinking=true] two", r"\echo ${1}|${3}", replies=[HELLO] * 2)
    first, second = rig.asked(CallModel)
    assert (first.system, first.model, first.stream) == ("You are a helpful assistant.", "", True)
    assert second.turns == (("user", "one"), ("assistant", "Hello."), ("user", "two"))
    assert rig.printed == "<thinking>\nHm.\n</thinking>\n\nHello.|Hello.\n"
    assert (rig["#llm_input_tokens"], rig["#llm_cost"], rig["#llm_thinking_blocks_count"]) == ("12", "unknown", "1")


def test_a_reply_is_printed_whole_without_streaming_and_not_at_all_in_silence():
    loud = ModelReply("a\x1b[2Jb", USAGE)
    rig = run(r"\silent \send one", r"\silent \set[_stream=false]", r"\send two", replies=[HELLO, loud])
    assert [call.stream for call in rig.asked(CallModel)] == [False, False]
    assert (rig.lines, rig["_output"]) == (["a[2Jb"], loud.text)


def test_a_failed_call_adds_no_reply_and_another_try_does_not_repeat_the_question():
    replies = [Failure("rate limited", "tool", 429), HELLO._replace(error="cut off")]
    rig = run(r"\try \send one", r"\get #llm_error_code", r"\send one", replies=replies)
    assert [call.turns for call in rig.asked(CallModel)] == [(("user", "one"),)] * 2
    assert (rig.lines, rig.error, rig["#llm_call_success"]) == (["#llm_error_code = 429"], "cut off", "false")


def test_a_named_model_brings_its_parameters():
    options = "catalog_id=cs45, temperature=0, max_tokens=9, top_p=7, stop=[1], effort=low, description=x"
    rig = run(rf"\model-new[{options}] careful", r"\send hi", replies=[HELLO])
    (call,) = rig.asked(CallModel)
    assert call.model == "anthropic:claude-sonnet-4-5"
    assert call.parameters == {"temperature": 0, "max_tokens": 9, "stop": [1], "effort": "low"}
    assert (rig["#model_provider"], rig["#model_param_count"]) == ("anthropic", "4")


def test_any_model_can_be_named_without_a_code():
    for line in (r"\model-new local:llama3:8b", r"\model-new[model=local:llama3:8b] a"):
        rig = run(line)
        assert (rig["#active_model_provider"], rig["#active_model_base"]) == ("local", "llama3:8b")
    assert "model=PROVIDER:NAME" in run(r"\model-new[catalog_id=XX] a").error


def test_models_are_switched_listed_and_deleted():
    names = (r"\model-new[catalog_id=G4OC] b", r"\model-new[catalog_id=GM25F] a", r"\model-new c", r"\model-activate b")
    rig = run(*(rf"\silent {line}" for line in names), r"\model-status", r"\silent \model-delete b")
    assert [row[:5] for row in rig.lines] == ["  'a'", "* 'b'", "  'c'"]
    assert rig["#active_model_name"] == "c"


def test_llm_call_adds_nothing_to_the_session():
    setup = (r"\llm-api-load", r"\session-new a", r"\try \llm-call", r"\session-add-usermsg hi")
    rig = run(*setup, r"\llm-call[client_id=x]", r"\set[reply=${_output}, last=${1}]", replies=[HELLO])
    assert (rig["reply"], rig["last"], rig["_error"]) == ("Hello.", "hi", "session 'a' has no messages to send")


def test_a_dry_run_sends_nothing():
    rig = run(r"\session-new a", r"\session-add-usermsg hi", r"\llm-call[dry_run=true]")
    assert json.loads(rig["_output"])["messages"] == [{"role": "user", "content": "hi"}]
    assert not rig.asked(CallModel)


def test_a_vendors_command_takes_only_that_vendors_models():
    for line, model in (
        (r"\openai-model-new[catalog_id=O4M] a", "openai:o4-mini"),
        (r"\gemini-model-new[model=gemini-3.8-flash] a", "gemini:gemini-3.8-flash"),
        (r"\anthropic-model-new[catalog_id=cs37] a", "anthropic:claude-3-7-sonnet-20250219"),
        (r"\model-new[model=o3] a", "o3"),
    ):
        assert run(line, r"\send hi", replies=[HELLO]).asked(CallModel)[0].model == model
    assert "not a model of gemini" in run(r"\gemini-model-new[catalog_id=G5R] a").error
    assert "model or catalog_id is required" in run(r"\openai-model-new a").error
    assert "invalid reasoning_effort" in run(r"\model-new[reasoning_effort=much] a").error


def test_thinking_is_printed_unless_the_summary_is_none():
    lines = (
        r"\silent \set[_stream=false]",
        r"\send one",
        r"\silent \model-new[reasoning_summary=none] a",
        r"\send two",
    )
    rig = run(*lines, r"\echo ${3}", replies=[HELLO] * 2)
    assert rig.printed == "<thinking>\nHm.\n</thinking>\n\nHello.\nHello.\nHello.\n"


def test_a_script_names_a_key_or_gives_one():
    choices = (r"\llm-api-activate[provider=gemini, key=os.MINE]", r"\openai-client-new[key=sk-1]")
    (call,) = run(*choices, r"\send hi", replies=[HELLO]).asked(CallModel)
    assert (call.key_sources, call.keys) == ({"gemini": "os.MINE"}, {"OPENAI_API_KEY": "sk-1"})
    assert "sk-1" not in run(r"\llm-api-activate[provider=openai, key=sk-1]").error


def test_the_effects_are_those_that_stored_runs_hold():
    keys = (r"\llm-api-load[provider=openai]", r"\llm-api-activate[provider=openai, key=local.OPENAI_API_KEY]")
    rig = run(*keys, r"\model-new[catalog_id=CS4, thinking_budget=2048] a", r"\send hi", replies=[HELLO])
    *before, call = rig.asked(Effect)[:8]
    kinds = ["RandomBits", "Now", "Now", "RandomBits", "RandomBits", "Now", "Now"]
    assert [type(effect).__name__ for effect in before] == kinds
    parameters, system = {"thinking_budget": 2048}, "You are a helpful assistant."
    assert call == CallModel((("user", "hi"),), system, "anthropic:claude-sonnet-4-0", parameters, stream=True)
