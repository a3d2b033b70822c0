"""Makes Ctrl-C and SIGTERM end a command cleanly, wherever they fall."""

import _thread
import signal
import sys
import threading
import warnings

_REPEAT_SECONDS = 0.1  # by then the finalizer and the hook have returned


def install() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.unraisablehook = _repeat_lost_interrupt
    # An interrupt can fall between making a page's coroutine and handing it to the event loop.
    warnings.filterwarnings("ignore", "coroutine 'BackgroundLoop.* was never awaited")


def _repeat_lost_interrupt(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception that is raised in a finalizer, so the command would go on."""
    if unraisable.exc_type is KeyboardInterrupt:
        timer = threading.Timer(_REPEAT_SECONDS, _thread.interrupt_main)
        timer.daemon = True
        timer.start()
    else:
        sys.__unraisablehook__(unraisable)
