"""A worker process: it gets a function, then batches of arguments, and ends when its input does."""

import gc
import os
import pickle
import signal
import sys
from contextlib import suppress

from recall.system.debug import trace_exception
from recall.system.startup import load_libraries


def serve() -> None:
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.nice(5)  # The one writer must not wait for a core.
    gc.disable()  # Garbage is collected once for each batch instead.
    load_libraries()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A stray print must not corrupt the replies.
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        function = pickle.load(sys.stdin.buffer)
        while True:
            batch = pickle.load(sys.stdin.buffer)
            try:
                reply: object = [function(item) for item in batch]
            except Exception as error:
                trace_exception()  # The traceback does not survive pickling.
                reply = error
            pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()
            del reply
            gc.collect(0)
