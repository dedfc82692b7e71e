"""Every table, one module an area."""
