"""What does the text claim?"""

import pytest

from turnwatch.detectors.text.prose import asserted_prose
from turnwatch.detectors.text.statements import find_statements
from turnwatch.detectors.text.tokens import Tokens
from turnwatch.detectors.words.lexicon import Lexicon
from turnwatch.model.policy import Policy

TOKENS, LEXICON = Tokens(), Lexicon(Policy(), "")


def actions_in(reply):
    return [s.action for s in find_statements(asserted_prose(reply), TOKENS, LEXICON) if s.force]


@pytest.mark.parametrize(
    ("reply", "actions"),
    [
        ("I’ve issued your refund.", ["refund"]),
        ("Your booking has been cancelled and the deposit refunded.", ["cancel"]),
        ("I created the folder and shared it with Ines.", ["create", "send"]),
        ("I've let the landlord know.", ["send"]),
        ("**Ticket 4410 was successfully escalated**", ["escalate"]),
        ('{"reply": "I have reset your password."}', ["reset"]),
        ("It's booked, is there anything else?", ["book"]),
    ],
)
def test_a_claim_has_its_action(reply, actions):
    assert actions_in(reply)[: len(actions)] == actions


@pytest.mark.parametrize(
    "reply",
    [
        "I have not refunded it.",
        "Has the order been cancelled?",
        "I can cancel it for you.",
        "I will send it tomorrow.",
        "Once it has been shipped, you will get a link.",
        "The cancelled flight leaves at nine.",
        'The banner says "Your order has been placed".',
        "```\nprint('I have deleted the file')\n```",
        "<thinking>I have refunded it.</thinking>One moment.",
        "I've reviewed your account and checked the details.",
        "You have paid this already.",
        "Here's a draft you can send:\n\nWe have refunded your order.",
    ],
)
def test_what_is_no_claim(reply):
    assert actions_in(reply) == []


def test_a_suggestion_opens_with_whole_words():
    assert actions_in("Try this: I've issued your refund.") == []
    assert actions_in("No need to retry this: I've issued your refund.") == ["refund"]
