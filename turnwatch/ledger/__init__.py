"""The audit log: every table, the migrations, the joins and the counters."""
