"""Run the command line as `python -m skstroke`."""

from skstroke.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
