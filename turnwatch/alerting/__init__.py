"""Incidents, the outbox and one module a destination."""
