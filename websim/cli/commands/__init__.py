"""The subcommands. `websim.cli.group.SECTIONS` says which module has each."""
