"""The three ways in which a producer can send one conversation."""


def whole(event):
    return [event]


def one_message_an_event(event):
    return [event | {"messages": [message]} for message in event["messages"]]


def history_at_every_turn(event):
    messages = event["messages"]
    ends = [i for i, message in enumerate(messages) if i and message.get("role") == "user"]
    return [event | {"messages": messages[:end]} for end in [*ends, len(messages)]]


SPLITS = (whole, one_message_an_event, history_at_every_turn)
