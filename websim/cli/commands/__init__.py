"""One module for each subcommand, named after it. See `websim.cli.group.SECTIONS`."""
