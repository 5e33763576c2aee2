"""`fork_client.py SOCKET ARGUMENT...`: have the fork server run `python ARGUMENT...`, and relay signals and status."""

import contextlib
import json
import os
import signal
import socket
import sys

FORWARDED_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGURG}


def forward_signal(number, frame):
    with contextlib.suppress(OSError):  # the process has already exited
        connection.sendall(b"%d\n" % number)


with socket.socket(socket.AF_UNIX) as connection:
    connection.connect(sys.argv[1])
    socket.send_fds(connection, [b"\0"], [0, 1, 2])
    request = {"arguments": sys.argv[2:], "directory": os.getcwd(), "environment": dict(os.environ)}  # noqa: PTH109
    signal.pthread_sigmask(signal.SIG_BLOCK, FORWARDED_SIGNALS)  # the request must be the first line
    connection.sendall(json.dumps(request).encode() + b"\n")
    for signal_number in FORWARDED_SIGNALS:
        signal.signal(signal_number, forward_signal)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, FORWARDED_SIGNALS)
    exit_code = int(connection.makefile().readline())
sys.exit(exit_code if exit_code >= 0 else 128 - exit_code)
