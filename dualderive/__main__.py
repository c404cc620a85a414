"""`python -m dualderive`."""

from dualderive.cli import main

main(prog_name="dualderive")
