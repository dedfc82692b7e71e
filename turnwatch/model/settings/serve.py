"""Settings for `serve` and its ledger."""

from turnwatch.model.configuration import Section


class ServeSettings(Section):
    pass
