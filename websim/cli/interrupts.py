"""Makes Ctrl-C, SIGTERM and SIGHUP end a command, wherever they fall.

Python drops an exception that is raised in a finalizer, and NumPy one that is raised while it looks
up an attribute. An interrupt that is dropped before anyone acknowledged it is therefore repeated.
"""

import _thread
import signal
import sys
import threading
import warnings
from typing import NoReturn

_REPEAT_SECONDS = 0.05  # by then the code that dropped it has returned


class _Interrupt(KeyboardInterrupt):
    is_pending = False

    def __del__(self) -> None:
        if _Interrupt.is_pending:
            timer = threading.Timer(_REPEAT_SECONDS, _repeat)
            timer.daemon = True
            timer.start()


def install() -> None:
    signal.signal(signal.SIGTERM, _interrupt)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is for a script's background job
        signal.signal(signal.SIGINT, _interrupt)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        signal.signal(signal.SIGHUP, _hang_up)
    sys.unraisablehook = _report_unraisable
    # An interrupt can fall between making a page's coroutine and handing it to the event loop.
    warnings.filterwarnings("ignore", "coroutine 'BackgroundLoop.* was never awaited")


def acknowledge() -> bool:
    """Ends the repeats. True if there was an interrupt."""
    was_pending, _Interrupt.is_pending = _Interrupt.is_pending, False
    return was_pending


def _interrupt(*_: object) -> NoReturn:
    _Interrupt.is_pending = True
    raise _Interrupt


def _hang_up(number: int, _: object) -> NoReturn:
    """A closed terminal and its shell each send one, and the second must not end the clean-up."""
    signal.signal(number, signal.SIG_IGN)
    _interrupt()


def _repeat() -> None:
    if _Interrupt.is_pending:
        _thread.interrupt_main(signal.SIGTERM)


def _report_unraisable(unraisable: "sys.UnraisableHookArgs") -> None:
    if unraisable.exc_type is not _Interrupt:
        sys.__unraisablehook__(unraisable)
