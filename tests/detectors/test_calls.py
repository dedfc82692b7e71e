"""What did each call do?"""

import pytest

from turnwatch.detectors.calls.deeds import read_deed
from turnwatch.detectors.calls.results import read_result
from turnwatch.detectors.words.lexicon import Lexicon
from turnwatch.model.policy import Policy

LEXICON = Lexicon(Policy(), "")


@pytest.mark.parametrize(
    ("tool", "arguments", "action"),
    [
        ("createRefund", {}, "refund"),
        ("mcp__mail__send_message", {}, "send"),
        ("list_append", {}, "create"),
        ("bash", {"command": "rm -r build"}, "delete"),
        ("db", {"sql": "UPDATE users SET plan = 'pro'"}, "update"),
        ("http", {"method": "DELETE", "url": "https://example.com/v1/keys/7"}, "delete"),
        ("get_refund_status", {}, None),
        ("bash", {"command": "git log | head"}, None),
        ("db", {"sql": "SELECT * FROM refunds"}, None),
        ("http", {"method": "GET", "url": "https://example.com/v1/cancel"}, None),
    ],
)
def test_the_action_of_a_call(tool, arguments, action):
    deed = read_deed(tool, arguments, None, LEXICON)
    assert (deed.writes, deed.actions[:1]) == ((True, (action,)) if action else (False, ()))


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("", "succeeded"),
        ("null", "succeeded"),
        ('{"error": null, "id": 7}', "succeeded"),
        ('{"status": "cancelled"}', "succeeded"),
        ("Query OK, 8 rows affected (0.01 sec)", "succeeded"),
        ('{"status": 200, "body": {"success": false}}', "failed"),
        ('{"data": {"cancel": {"userErrors": [{"message": "Too late"}]}}}', "failed"),
        ("{'ok': False}", "failed"),
        ("UPDATE 0", "failed"),
        ("done\nexit code: 2", "failed"),
        ("Traceback (most recent call last):\n  File 'x'\nKeyError: 'id'", "failed"),
        ("<soap:Fault><faultstring>Bad id</faultstring></soap:Fault>", "failed"),
        ("HTTP/1.1 403 Forbidden", "denied"),
        ('{"state": "PENDING_APPROVAL"}', "unfinished"),
        ('{"cancelled": 2, "failed": 1}', "partial"),
    ],
)
def test_the_status_of_a_cancellation(body, status):
    deed = read_deed("cancel_order", {}, None, LEXICON)
    assert read_result(body, None, deed, "cancel_order {}").weigh()[0] == status
