"""A worker process: it gets a function, then batches of arguments, and ends when its input does."""

import gc
import os
import pickle
import signal
import sys


def serve() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.nice(5)  # the one writer must not wait for a core
    gc.disable()  # and collected once for each batch
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not corrupt the replies
    try:
        function = pickle.load(requests)
        while True:
            batch = pickle.load(requests)
            try:
                reply: object = [function(item) for item in batch]
            except Exception as error:
                reply = error
            pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()
            del reply
            gc.collect(0)
    except (EOFError, pickle.UnpicklingError):
        return
