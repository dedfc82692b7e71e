"""The `turnwatch` command, one module a subcommand."""
