"""`make bench`. Each module is one benchmark, and `docs/performance.md` gives the method."""
