"""Wires the engine, the ledger, verification and alerting into what `scan` and `serve` run."""
