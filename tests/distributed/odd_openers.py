"""Openers that misbehave on a worker. Workers import this module by its name."""

import os
import signal


class KillingOpener:
    def open(self):
        os.kill(os.getpid(), signal.SIGKILL)


class NotInstalled:
    """Unpickles as it would on a worker that lacks a module."""

    def __reduce__(self):
        return __import__, ("a_module_that_workers_lack",)
