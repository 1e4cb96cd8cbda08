"""The command line, and the running of notebooks."""
