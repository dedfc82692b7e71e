"""Evaluation reports and fault injection."""
