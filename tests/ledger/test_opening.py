import stat

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

from tests.support.ledgers import make_finding, record, standing
from tests.support.ports import free_port
from turnwatch.ledger.engine_state import load_row, save_rows
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.tables.schema import all_tables
from turnwatch.ledger.tables.service import engine_state
from turnwatch.model.errors import UserError
from turnwatch.model.settings import Settings


def test_the_migrations_make_the_declared_tables(ledger):
    with ledger.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), all_tables()) == []


def test_a_ledger_from_a_later_release_is_refused(ledger, ledger_settings):
    with ledger.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UserError, match="a newer release wrote it"):
        Ledger.open(ledger_settings)


def test_state_is_encrypted_and_carries_a_version(ledger):
    with ledger.begin() as connection:
        save_rows(ledger.keys, connection, {"c/1": b"PRIVATE"})
        assert load_row(ledger.keys, connection, "c/1") == b"PRIVATE"
        sealed = connection.scalar(select(engine_state.c.sealed))
    assert b"PRIVATE" not in sealed
    with pytest.raises(UserError, match="upgrade turnwatch"):
        ledger.keys.unseal(b"\x02" + sealed[1:], "c/1")


def test_a_lost_key_is_named_and_replacing_it_keeps_the_findings(ledger, ledger_settings):
    record(ledger, make_finding())
    (ledger_settings.data_dir / "ledger.key").unlink()
    with pytest.raises(UserError, match="--replace-key"):
        Ledger.open(ledger_settings)
    with Ledger.open(ledger_settings, replace_key=True) as reopened:
        assert len(standing(reopened)) == 1


def test_only_the_owner_may_read_the_files(sqlite_ledger, tmp_path):
    record(sqlite_ledger, make_finding())
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("data/*")} == {0o600}


def test_a_ledger_that_cannot_be_opened_says_why_without_the_password(tmp_path):
    (tmp_path / "ledger.db").write_text("These are notes, and no database.\n" * 9)
    for url, cause in [
        (None, "not a database"),
        (f"postgresql://me:SECRET@127.0.0.1:{free_port()}/db", "refused"),
        ("mysql://me:SECRET@127.0.0.1/db", "expected postgresql://"),
    ]:
        with pytest.raises(UserError, match=cause) as raised:
            Ledger.open(Settings(data_dir=tmp_path, database_url=url))
        assert "SECRET" not in str(raised.value)
