"""Readers that map each transcript format to the one message model."""
