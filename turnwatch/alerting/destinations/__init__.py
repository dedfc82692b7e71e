"""One module a destination. Each sends once, and says whether a failure is worth retrying."""
