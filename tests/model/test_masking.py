import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.ledgers import make_claim
from turnwatch.model.masking import Masker
from turnwatch.model.observations import Evidence, Line

MASKED = {
    "Write to Ada.O'Neil+x@mail.example.co.uk.": "Write to [email].",
    "?to=ada%40example.com&x=1": "?to=[email]&x=1",
    "Card 4111 1111 1111 1111, thanks": "Card [card], thanks",
    "amex 3782-822463-10005": "amex [card]",
    '{"pan": 4111111111111111}': '{"pan": "[card]"}',
    "Call (415) 555-0132 or +44 20 7946 0958.": "Call [phone] or [phone].",
    '{"phone_number": "4155550132"}': '{"phone_number": "[phone]"}',
    "Your password is Tr0ub4dor&3.": "Your password is [secret].",
    '{"new_password": "correct horse"}': '{"new_password": "[secret]"}',
    r'"{\"api_key\": \"abcdef\"}"': r'"{\"api_key\": \"[secret]\"}"',
    '{"passwords": ["listpw55", "b]c"]}': '{"passwords": ["[secret]", "[secret]"]}',
    r'"{\"api_keys\": [\n \"abc\"]}"': r'"{\"api_keys\": [\n \"[secret]\"]}"',
    "{'token': ['abc', 'def']}": "{'token': ['[secret]', '[secret]']}",
    '{"secrets": "open sesame"}': '{"secrets": "[secret]"}',
    '{"cvv": 123}': '{"cvv": "[secret]"}',
    "Authorization: Bearer abc123def456ghi789": "Authorization: Bearer [secret]",
    "use sk-" + "a1B2" * 6: "use [secret]",
    "postgresql://me:hunter2@localhost/db": "postgresql://me:[secret]@localhost/db",
}
KEPT = [
    "I've refunded $1,234.50 for order 4155550132 on 2027-01-02.",
    "Tracking number 4111111111111111 is on its way.",
    "4111 1111 1111 1112 fails the check digit.",
    "I've reset your password. The token expired.",
    '{"id": "3fa85f64-5717-4562-b3fc-2c963f66afa6", "at": 1798000000, "ip": "192.168.100.200"}',
    '{"max_tokens": 4096, "image": "logo@2x.png"}',
    '{"max_tokens": "4096", "tokens": [101, 2023], "token_types": ["word"], "secrets": []}',
]


@pytest.mark.parametrize("text", MASKED)
def test_what_is_masked(text):
    assert Masker().text(text) == MASKED[text]


@pytest.mark.parametrize("text", KEPT)
def test_what_is_kept(text):
    assert Masker().text(text) == text


def test_a_token_is_the_same_for_every_spelling_and_differs_by_key():
    spellings = ("+1 415 555 0132", "(415) 555-0132", "415.555.0132")
    assert len({Masker(b"one").text(phone) for phone in spellings}) == 1
    assert Masker(b"one").text(spellings[0]) != Masker(b"two").text(spellings[0])


@given(st.lists(st.sampled_from([*MASKED, *KEPT]), max_size=5), st.sampled_from([" ", "\n", "; "]))
def test_masking_twice_changes_nothing(texts, between):
    masker = Masker(b"key")
    once = masker.text(between.join(texts))
    assert masker.text(once) == once


def test_every_text_of_an_observation_is_masked():
    claim = make_claim(
        quote="I've texted 4155550132.",
        explanation="4155550132 is not in the call.",
        entities=["4155550132"],
        values={"to": "4155550132", "password": "swordfish"},
        trace_url="https://traces.example/?user=ada@example.com",
        agent_version="ada@example.com",
        model="tuned-by-ada@example.com",
        expected_state={"passwords": ["swordfish"]},
        evidence=Evidence(
            trace=[Line(0, "user", "My number is 4155550132")],
            details={"actual": {"ada@example.com": ["ada@example.com"]}},
        ),
    )
    stored = json.dumps(Masker(b"key").observation(claim).model_dump())
    assert [word for word in ("4155550132", "swordfish", "ada@") if word in stored] == []
    assert claim.entities == ["4155550132"]
