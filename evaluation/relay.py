"""What the agent starts as its MCP server: a pipe to the runner's socket. It is copied out and run on its own."""

import os
import socket
import sys
import threading


def _send_input(connection: socket.socket) -> None:
    while data := os.read(sys.stdin.fileno(), 65536):
        connection.sendall(data)
    connection.shutdown(socket.SHUT_WR)


def main() -> None:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(sys.argv[1])
        threading.Thread(target=_send_input, args=(connection,), daemon=True).start()
        while data := connection.recv(65536):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
