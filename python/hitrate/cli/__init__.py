"""The `hitrate` command. What few runs need is imported where it is used, for a quick start."""

import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from types import FrameType

from hitrate.cli._parser import parse
from hitrate.cli._wording import explain

UNDER_THE_GATE = 1
FAILED = 2
_KILLED_BY = 128
"""Shells add a signal's number to this."""
_SIGPIPE = 13


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status. Only a gate that is missed gives 1.

    Args:
        argv: The arguments after the program's name, by default those of this process.
    """
    if argv is None:  # The process is ours, so spare it from searching NumPy's objects for garbage.
        gc.freeze()
    options = parse(argv)
    from hitrate.cli._commands import run

    try:
        with _cleaning_up_on_signals():
            missed_gate = run(options)
    except BrokenPipeError:
        return _finish(_KILLED_BY + _SIGPIPE)
    except KeyboardInterrupt:
        return _finish(_KILLED_BY + signal.SIGINT)
    except (ImportError, MemoryError, OSError, TypeError, ValueError) as error:
        return _finish(FAILED, f"hitrate: {explain(error)}")
    except Exception:
        import traceback

        return _finish(FAILED, traceback.format_exc().rstrip())
    return _finish(UNDER_THE_GATE, f"hitrate: {missed_gate}") if missed_gate else 0


def _finish(status: int, message: str = "") -> int:
    """Python would change the status if a stream failed here, or in its last flush at exit."""
    with suppress(OSError, ValueError):
        if message and sys.stderr is not None:
            print(message, file=sys.stderr)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status


@contextmanager
def _cleaning_up_on_signals() -> Iterator[None]:
    """Have signals that would end the process at once unwind it, so that drafts are removed."""

    def stop(number: int, frame: FrameType | None) -> None:
        raise SystemExit(_KILLED_BY + number)

    caught = []
    for name in ("SIGTERM", "SIGHUP", "SIGQUIT"):
        # Windows lacks some, and only the main thread may catch any.
        with suppress(AttributeError, ValueError):
            if signal.getsignal(number := getattr(signal, name)) == signal.SIG_DFL:
                signal.signal(number, stop)
                caught.append(number)
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)
