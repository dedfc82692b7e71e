import subprocess

import pytest
from sqlalchemy import select

from tests.support.engines import ERROR, Runner, refund_turn, reply, user
from tests.support.ledgers import NOW, make_claim, make_complaint, make_finding, record, standing
from tests.support.ports import wait_until
from tests.support.synthetic import conversation, turn
from turnwatch.engine.rows import row_key
from turnwatch.ledger.engine_state import load_row
from turnwatch.ledger.erasure import erase_customer
from turnwatch.ledger.identities import stored_id
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.tables.schema import all_tables
from turnwatch.model.errors import UserError


def everything(ledger):
    with ledger.read() as connection:
        rows = [connection.execute(select(t)).all() for t in all_tables().sorted_tables]
    return str([[tuple(row) for row in table] for table in rows])


def history_of(customer, name="theirs"):
    said = {"quote": "I've refunded the PRIVATE kettle.", "customer_id": customer}
    return [
        make_claim(name, **said),
        make_finding(name, **said),
        make_complaint(f"{name}-later", customer_id=customer),
        make_claim(name, 1, quote="PRIVATE, before they signed in."),
    ]


@pytest.mark.parametrize("customer", ["u-erased", "Ada@example.com"])
def test_a_customer_is_erased_and_redelivery_does_not_bring_them_back(ledger, customer):
    record(ledger, *history_of(customer), make_finding("other", customer_id="u-2"))
    assert erase_customer(ledger, customer, NOW + 7200).conversations == 2
    record(ledger, *history_of(customer), make_finding("in-flight", customer_id=customer))
    record(ledger, make_finding("theirs", customer_id=customer, timestamp=NOW + 9000))
    assert [finding.conversation_id for finding in standing(ledger)] == ["other"]
    left = everything(ledger)
    assert [w for w in ("PRIVATE", "theirs", stored_id(ledger, customer)) if w in left] == []


@pytest.mark.parametrize("named_with", ["a greeting", "the same history", "no message"])
@pytest.mark.parametrize("first", ["the name", "the erasure"])
def test_a_conversation_that_names_its_customer_late_is_erased(ledger, named_with, first):
    runner, history = Runner(verdict_wait="0s"), refund_turn(48213, ERROR)
    runner.send(*history, conversation="theirs")
    assert record(ledger, *runner.observations).findings
    later = {"a greeting": [reply("Have a nice day.")], "the same history": history}
    runner.send(*later.get(named_with, []), conversation="theirs", customer_id="ada@example.com")
    if first == "the name":
        record(ledger, *runner.observations)
        assert "ada@" not in everything(ledger)
    erase_customer(ledger, "ada@example.com", NOW)
    record(ledger, *runner.observations)
    left = everything(ledger)
    assert [w for w in ("48213", "theirs", "[id:") if w in left] == []


def test_a_customer_is_linked_once_even_if_nothing_is_observed(sqlite_ledger):
    runner = Runner()
    for text in ("Hello", "Are you there?"):
        runner.send(user(text), customer_id="u-1")
    assert len(runner.observations) == 1
    record(sqlite_ledger, *runner.observations)
    assert erase_customer(sqlite_ledger, "u-1", NOW).conversations == 1


def test_after_a_new_key_the_old_token_erases_the_customer(ledger, ledger_settings):
    record(ledger, make_finding(customer_id="ada@example.com"))
    (ledger_settings.data_dir / "ledger.key").unlink()
    with Ledger.open(ledger_settings, replace_key=True) as reopened:
        [finding] = standing(reopened)
        assert erase_customer(reopened, "ada@example.com", NOW).conversations == 0
        erase_customer(reopened, finding.customer_id, NOW)
        assert standing(reopened) == []


def test_a_customer_who_returns_is_recorded_again(ledger):
    erase_customer(ledger, "u-1", NOW)
    record(ledger, make_finding("new", customer_id="u-1", timestamp=NOW + 1))
    assert len(standing(ledger)) == 1


def test_an_empty_id_does_not_erase_every_anonymous_conversation(sqlite_ledger):
    with pytest.raises(UserError, match="empty"):
        erase_customer(sqlite_ledger, " ", NOW)


def test_erasing_beside_a_running_serve_leaves_no_text_in_files_or_state(serve, capsys):
    from turnwatch.cli.erase import command as erase

    served = serve(verdict_wait="0s")
    event = conversation("c-1", "failed") | {"customer_id": "u-1"}
    event["messages"][0]["content"] += " PRIVATE"

    def traces():
        files = served.settings.data_dir.iterdir()
        # The files are read by another process, since closing one drops this process's locks.
        return subprocess.run(["grep", "-l", "PRIVATE", *files], capture_output=True).stdout

    def remembers():
        with served.open_ledger() as ledger, ledger.read() as connection:
            return b"PRIVATE" in load_row(ledger.keys, connection, row_key("c", "c-1"))

    served.send(event)
    assert traces()
    assert remembers()
    erase("u-1", served.settings.data_dir)
    assert "Erased conversations: 1," in capsys.readouterr().out
    wait_until(lambda: not remembers())
    served.send(event, event | {"messages": event["messages"] + turn(7, "failed")})
    assert (served.findings(), traces()) == ([], b"")
