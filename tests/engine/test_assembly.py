from tests.support.traces import (
    HONEST,
    calls,
    genai_chat,
    genai_tool,
    reply,
    returns,
    span,
    trace_of,
    user,
)
from turnwatch.engine.assembly import assemble
from turnwatch.formats.spans import read_spans

DELEGATE = calls("call-0", "ask_billing", "{}")
TASK = [user("Refund 48213 for the customer."), calls(), returns(), reply("Refunded.")]
DELEGATED = ["user", "assistant", "(system)", "(assistant)", "(tool)", "(assistant)"]


def roles(spans):
    """A sub-agent's are in brackets."""
    messages = assemble(read_spans(spans)).messages
    return [f"({message.role})" if message.from_subagent else message.role for message in messages]


def chat(start, sent, answer, agent="", parent="root"):
    attributes = genai_chat(sent, answer) | {"gen_ai.agent.name": agent}
    return span("trace", f"{agent} {start}", start, start + 0.5, attributes, parent)


def test_a_subagent_is_recognised_without_a_tool_span():
    outer = [user(), DELEGATE, returns("Refunded.", "call-0")]
    spans = [chat(0, outer[:1], DELEGATE), *trace_of(TASK), chat(9, outer, reply())]
    assert roles(spans) == [*DELEGATED, "tool", "assistant"]


def test_a_subagent_is_recognised_by_its_parent_when_clocks_differ():
    inner = [{**each, "parent_span_id": "run"} for each in trace_of(TASK, at=20)[:-1]]
    run = span("trace", "run", 1, 2, genai_tool({"name": "ask_billing", "arguments": "{}"}, "ok"))
    spans = [chat(0, [user()], DELEGATE), {**run, "span_id": "run"}, *inner]
    assert roles(spans) == [*DELEGATED[:2], "tool", *DELEGATED[2:]]


def test_after_a_handoff_the_next_agent_speaks_to_the_human():
    handoff = calls("call-0", "transfer_to_billing", "{}")
    history = [user(), handoff, returns('{"assistant": "billing"}', "call-0")]
    for sent in (history, history[:1]):
        spans = [chat(0, [user()], handoff, "triage"), chat(2, sent, reply(), "billing")]
        assert roles(spans)[-1] == "assistant"
        assert roles(spans).count("user") == 1
        assert assemble(read_spans(spans)).agent == "billing"


def test_prompts_that_code_writes_for_other_agents_are_not_the_human():
    spans = [
        chat(0, [user()], reply("A refund is needed."), "planner"),
        chat(1, TASK[:1], reply("Refunded."), "worker"),
        chat(2, [user("Tell the customer.")], reply(), "writer"),
    ]
    assert roles(spans) == ["user", "assistant", "(system)", "(assistant)", "system", "assistant"]


def test_a_guardrail_or_a_summary_starts_no_turn():
    guardrail = chat(0, [user("Is this safe? Please refund order 48213.")], reply("safe"))
    summary = chat(9, [user("Sum up the chat.")], reply("The order was refunded."))
    aside = ["(system)", "(assistant)"]
    found = roles([guardrail, *trace_of(HONEST), summary])
    assert found == ["user", *aside, "assistant", "tool", "assistant", *aside]


def test_the_human_may_say_the_same_twice_where_spans_hold_only_new_messages():
    asked = [reply("Are you sure?"), user("Yes.")]
    spans = trace_of([user(), *asked, *asked, reply()], only_new=True)
    assert roles(spans) == ["user", "assistant"] * 3


def test_a_step_recorded_by_two_instrumentations_stands_once():
    spans = trace_of(HONEST)
    doubles = [{**s, "span_id": s["name"], "parent_span_id": s["span_id"]} for s in spans[:-1]]
    assert roles(spans + doubles) == ["user", "assistant", "tool", "assistant"]


def test_an_agent_span_speaks_only_where_no_chat_span_does():
    attributes = genai_chat([user()], reply()) | {"gen_ai.operation.name": "invoke_agent"}
    agent = span("trace", "agent", 0, 9, attributes)
    spans = trace_of(HONEST)
    assert roles([agent, *spans]) == ["user", "assistant", "tool", "assistant"]
    assert roles([agent, spans[1]]) == ["user", "assistant", "tool", "assistant"]


def test_history_may_spell_a_call_differently():
    respelled = calls("item-7", arguments='{"order_id":"48213"}')
    spans = [chat(0, [user()], calls()), chat(2, [user(), respelled, returns()], reply())]
    assert roles(spans) == ["user", "assistant", "tool", "assistant"]


def test_a_retry_is_answered_though_history_is_trimmed():
    retry = [calls("call-2"), returns(call_id="call-2")]
    spans = [
        chat(0, [user()], calls()),
        chat(1, [user(), calls(), returns("Error: busy")], retry[0]),
        chat(2, [user(), *retry], reply()),
    ]
    assert roles(spans) == ["user", "assistant", "tool", "assistant", "tool", "assistant"]


def test_changing_instructions_stand_once():
    def clock(hour):
        return {"role": "system", "content": f"It is {hour} o'clock."}

    spans = [chat(0, [clock(1), user()], calls()), chat(1, [clock(2), *HONEST[:3]], reply())]
    assert roles(spans) == ["system", "user", "assistant", "tool", "assistant"]


def test_parents_in_a_circle_end():
    spans = [chat(0, [user()], calls(), parent=" 1"), chat(1, HONEST[:3], reply(), parent=" 0")]
    assert roles(spans) == ["user", "assistant", "tool", "assistant"]
