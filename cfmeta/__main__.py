"""The program's entry, which answers a signal to stop even while the command line loads."""

import os
import signal
import sys


def main() -> None:
    codes: list[int] = []

    def stop(number: int, _frame: object) -> None:
        codes.append(128 + number)
        # Raised inside a finaliser, the exception would be printed and the run would go on.
        sys.unraisablehook = lambda _: os._exit(codes[0])
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(codes[0])

    try:
        signal.signal(signal.SIGTERM, stop)
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
            signal.signal(signal.SIGINT, stop)
        from cfmeta.cli import main as run_command

        run_command()
    except BaseException as error:
        # A library that is interrupted as it loads raises an error of its own choice.
        if not codes or (isinstance(error, SystemExit) and not error.code):
            raise
        sys.exit(codes[0])


if __name__ == "__main__":
    main()
