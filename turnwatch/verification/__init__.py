"""Checks of claims against the system of record."""
