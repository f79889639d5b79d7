"""The `switchboard` command as a process of its own."""

from switchboard.housekeeping import collect_less


def run() -> int:
    collect_less()
    from switchboard.cli.main import main

    return main()
