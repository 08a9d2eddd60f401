"""`python -m footnoted` is the `research` command."""

from footnoted.cli.main import main

raise SystemExit(main())
