"""``python -m cvlib`` is the ``cvlib`` command."""

from .runner.cli import main

raise SystemExit(main())
