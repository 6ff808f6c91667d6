"""Owns a shore_t, and closes it exactly once: never beside another call, and at the latest when Python exits."""

import atexit
import multiprocessing.util
import os
import threading
import time
import traceback
import weakref
from collections.abc import Callable
from ctypes import c_void_p

from ._errors import BY_STATUS, ClosedError, Error, InvalidError
from ._library import failure, library

_POLL_SECONDS = 0.001

_handles: "weakref.WeakSet[Handle]" = weakref.WeakSet()


class Handle:
    """Calls take no lock, which would cost as much as a buffered put does; close waits for them instead."""

    def __init__(self, url: bytes | None, options: bytes | None) -> None:
        self._owned: int | None = None
        self._pointer = c_void_p()
        self.forget_threads()

        status = library.shore_open(self._pointer, url, options)
        if status:
            raise failure(status)
        self._owned = self._pointer.value
        _handles.add(self)

    def forget_threads(self) -> None:
        self._callers: list[int] = []
        self._closing = threading.RLock()

    @property
    def closed(self) -> bool:
        return not self._pointer

    def call(self, function: Callable[..., int], *arguments: object) -> None:
        """Runs a function of the library on the handle, without the GIL, and raises its failure."""
        callers = self._callers
        thread = threading.get_ident()
        try:
            callers.append(thread)
            # ctypes reads the pointer after the caller is listed, so close either waits or has made it NULL.
            status = function(self._pointer, *arguments)
        finally:
            callers.remove(thread)
        if BY_STATUS.get(status) is InvalidError and self.closed:
            raise ClosedError("the store is closed")
        if status:
            raise failure(status)

    def close(self) -> None:
        with self._closing:
            self._pointer.value = None
            # This thread is listed only if a signal handler has interrupted it, outside the library.
            while set(self._callers) - {threading.get_ident()}:
                time.sleep(_POLL_SECONDS)

            owned, self._owned = self._owned, None
            status = library.shore_close(owned)
            if status:
                raise failure(status)

    def __del__(self) -> None:
        if self._owned:
            self.close()  # Python prints a failure through sys.unraisablehook.


def _forget_threads() -> None:
    for handle in _handles:
        handle.forget_threads()


def _close_all() -> None:
    for handle in list(_handles):
        try:
            handle.close()
        except Error:
            traceback.print_exc()


def _close_all_when_worker_ends(_: object = None) -> None:
    # A child of multiprocessing leaves through os._exit, which skips atexit.
    multiprocessing.util.Finalize(None, _close_all, exitpriority=0)


os.register_at_fork(after_in_child=_forget_threads)
atexit.register(_close_all)
_close_all_when_worker_ends()
multiprocessing.util.register_after_fork(_handles, _close_all_when_worker_ends)
