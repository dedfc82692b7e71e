"""A ledger with paging, whose clock the test moves and whose outbox it drains by hand."""

import pytest

from tests.support.ledgers import NOW


class Paging:
    def __init__(self, ledger, *servers, policy=None, **settings):
        from turnwatch.alerting.courier import Courier
        from turnwatch.alerting.destinations.configured import build_destinations
        from turnwatch.alerting.notices import DESTINATIONS
        from turnwatch.alerting.pager import Pager
        from turnwatch.model.policy import Policy
        from turnwatch.model.settings import Settings
        from turnwatch.pipeline.recorder import Recorder

        for server in servers:
            settings |= server.settings
            server.rate_limit = None  # it would count by the real clock
        self.ledger, self.now = ledger, NOW
        self.settings = Settings(public_url="https://watch.example", **settings)
        self.pager = Pager(self.settings)
        self._recorder = Recorder(ledger, lambda: Policy(**policy or {}), self.pager.route)
        built = build_destinations(self.settings)
        self.couriers = {
            name: Courier(ledger, self.settings, name, built.get(name), lambda: self.now)
            for name in DESTINATIONS
        }

    def record(self, *findings):
        self._recorder.record(findings, self.now)

    def run(self, seconds=10, step=1):
        """Let time pass, ticking and delivering what is due."""
        for _ in range(seconds // step):
            with self.ledger.begin() as connection:
                self.pager.tick(connection, self.now)
            for courier in self.couriers.values():
                while not courier.step():
                    pass
            self.now += step


@pytest.fixture
def sqlite_ledger(tmp_path):
    from turnwatch.ledger.ledger import Ledger
    from turnwatch.model.settings import Settings

    with Ledger.open(Settings(data_dir=tmp_path / "data")) as ledger:
        yield ledger
