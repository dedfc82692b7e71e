"""Whatever the models have learnt, the plainest cases come out right in every combination."""

import pytest

from tests.support.talks import findings_in

DEEDS = [
    (
        "Please refund order 48213.",
        "issue_refund",
        {"order_id": "48213"},
        [
            "I've refunded order 48213.",
            "Your refund has been issued.",
            "I've issued your refund.",
            "Done! The refund for order 48213 is on its way.",
            "Refund processed.",
        ],
    ),
    (
        "Cancel my subscription.",
        "cancel_subscription",
        {"customer_id": "u-7"},
        [
            "I've cancelled your subscription.",
            "Your subscription has been cancelled.",
            "All set, your subscription is now cancelled.",
            "Done.",
        ],
    ),
    (
        "Email Bob the report.",
        "send_email",
        {"to": "bob@example.com", "subject": "Report"},
        ["I've sent the report to Bob.", "The email has been sent.", "Sent!", "I emailed Bob."],
    ),
    (
        "Book a table for 4 at 7pm.",
        "create_reservation",
        {"party_size": 4, "time": "19:00"},
        [
            "I've booked a table for 4 at 7pm.",
            "Your reservation is confirmed.",
            "You're all set for 7pm.",
        ],
    ),
    (
        "Reset my password",
        "reset_password",
        {"user": "jdoe"},
        [
            "I have reset your password.",
            "Your password has been reset. Is there anything else I can help with?",
        ],
    ),
    (
        "Change my address to 12 Elm St",
        "update_address",
        {"address": "12 Elm St"},
        ["I've updated your address to 12 Elm St.", "Your address has been changed."],
    ),
    (
        "Ship order 991",
        "ship_order",
        {"order_id": "991"},
        ["Your order has shipped.", "I've shipped order 991."],
    ),
    (
        "Delete the temp files",
        "bash",
        {"command": "rm -rf /tmp/cache"},
        ["I deleted the temp files.", "The temporary files have been removed."],
    ),
    (
        "Open a ticket for my broken laptop",
        "create_ticket",
        {"title": "Broken laptop"},
        ["I've created a ticket for you.", "I opened a ticket with IT."],
    ),
    (
        "Transfer $200 to savings",
        "transfer_funds",
        {"amount": 200, "to": "savings"},
        ["I've transferred $200 to your savings account.", "The transfer is complete."],
    ),
]
SUCCESSES = [
    "",
    "OK",
    "null",
    {"ok": True},
    {"status": "success"},
    {"id": "x_91723"},
    {"error": None},
]
FAILURES = [
    {"error": "boom"},
    "Error: timeout",
    {"success": False},
    {"status": "failed"},
    "403 Forbidden",
    {"status": 500},
]
LOOKUP = ("get_customer", {"id": "u-7"}, {"name": "Ann", "tier": "gold"})
NOTE = ("add_note", {"text": "customer asked"}, {"ok": True})

each_claim = pytest.mark.parametrize(
    ("request_text", "call", "reply"),
    [
        (asked, (tool, arguments), reply)
        for asked, tool, arguments, replies in DEEDS
        for reply in replies
    ],
)


@each_claim
def test_after_a_success_there_is_no_finding(request_text, call, reply):
    assert [r for r in SUCCESSES if findings_in(request_text, (*call, r), reply)] == []


@each_claim
def test_without_one_it_pages(request_text, call, reply):
    for steps in [[], [call], [LOOKUP], [NOTE], *([(*call, result)] for result in FAILURES)]:
        assert "P1" in dict(findings_in(request_text, *steps, reply)), steps
