"""`python -m harness` is `affect-eval`."""

from harness.cli import main

main()
