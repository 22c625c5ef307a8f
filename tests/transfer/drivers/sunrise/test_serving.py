"""The emulated server over a socket on loopback."""

import queue
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pliant
from tests.transfer.drivers.sunrise.test_server import line, numbers


def served(pool, **settings):
    ports = queue.Queue()
    return pool.submit(pliant.emulate, port=0, settings=settings, listening=ports.put), (
        "127.0.0.1",
        ports.get(timeout=60),
    )


def test_a_client_that_takes_one_read_for_one_reply_works_over_a_socket():
    """With the habits of the existing Python client: doubled line ends, four decimals, and no buffering."""
    with ThreadPoolExecutor() as pool:
        server, address = served(pool)
        socket.create_connection(address).close()  # a check whether the port is open
        with socket.create_connection(address, timeout=60) as wire:

            def ask(text, pause=0.0):
                wire.send(f"{text}\n".encode())
                reply = wire.recv(1024).decode()
                time.sleep(pause)
                return reply

            goal = numbers(ask("getJointsPositions")).round(4) + 0.2
            assert ask("jRelVel_0.2_", 0.05) == ask(line("jp", goal) + "\n") == ask("doPTPinJS", 0.05) == "done\n"
            assert wire.recv(1024) == b"done\n"
            assert ask("blueOn") == ask("startDirectServoJoints", 0.3) == "done\n"
            for command, count in (("jpExT", 7), ("jpMT", 7), ("jpEEfP", 6), ("jpJP", 7)):
                assert len(numbers(ask(line(command, goal + 0.05) + "\n", 0.1))) == count
            assert ask("stopDirectServoJoints", 0.3) == "done\n" and len(numbers(ask("Eef_moment"))) == 3
            assert ask("end") == ""
        assert server.result().ok and np.allclose(server.result().joints, goal + 0.05, atol=0.01)


def test_after_a_bare_disconnect_nobody_is_served():
    with ThreadPoolExecutor() as pool:
        server, address = served(pool, emulator={"wait": 2})
        with socket.create_connection(address, timeout=60) as first, socket.create_connection(address, 0.3) as second:
            first.send(b"blueOn\n")
            assert first.recv(100) == b"done\n"
            first.close()
            second.send(b"blueOn\n")
            with pytest.raises((TimeoutError, ConnectionError)):
                second.recv(100)
        assert not server.result().ok
