"""Throwaway PostgreSQL and Redis servers on Unix sockets, and parts for servers on loopback."""

import os
import shutil
import socket
import socketserver
import ssl
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import make_url

from tests.outside import oracle, require
from tests.processes import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """A self-signed one for 127.0.0.1, with key.pem beside it, and a context that serves it."""
    require(shutil.which("openssl"), "openssl is not installed")
    folder = tmp_path_factory.mktemp("certificate")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    return folder / "cert.pem", context


@contextmanager
def relaying(connect, flowing=None):
    """A port on loopback that passes each `visitor` on to the socket `connect(visitor)`.

    While the event `flowing` is clear, bytes are taken but not passed on.
    """

    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                if flowing:
                    flowing.wait()
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def relay(visitor, *_):
        with connect(visitor) as target:
            threading.Thread(target=copy, args=(visitor, target), daemon=True).start()
            copy(target, visitor)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@contextmanager
def outage(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


class PostgreSQL:
    def __init__(self, programs, folder):
        self.programs, self.folder = programs, folder
        self._numbers = count()
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync")

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(
            command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL
        )

    def start(self):
        options = f"-k {self.folder} -c listen_addresses= -c fsync=off -c max_connections=200"
        self._run("pg_ctl", "start", "--wait", "-l", self.folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def execute(self, statement):
        connect = oracle("psycopg").connect
        with connect(host=str(self.folder), user="postgres", autocommit=True) as connection:
            connection.execute(statement)

    def create_database(self, like=None, options=""):
        """The URL of a new database: blank, or a copy of the one whose URL is `like`."""
        name = f"test_{next(self._numbers)}"
        template = make_url(like).database if like else "template0"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template} {options}")
        return f"postgresql://postgres@/{name}?host={self.folder}"

    def connect(self, _visitor):
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(str(self.folder / ".s.PGSQL.5432"))
        return connection

    def drop_database(self, url):
        self.execute(f"DROP DATABASE {make_url(url).database} WITH (FORCE)")


def _postgresql_programs():
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    require(found and os.name == "posix", "PostgreSQL is not installed")
    return found[-1].parent


@pytest.fixture(scope="session")
def postgresql():
    oracle("psycopg")
    # Not pytest's folder: that is closed to other users, and too long a path for a socket.
    with tempfile.TemporaryDirectory() as folder:
        server = PostgreSQL(_postgresql_programs(), Path(folder))
        server.start()
        yield server
        server.stop()


class Redis:
    def __init__(self, folder):
        self.socket = folder / "redis.sock"
        self.url = f"redis+socket://{self.socket}"

    def start(self, *options):
        command = ["redis-server", "--port", "0", "--unixsocket", self.socket, "--save", ""]
        command += options
        self._process = subprocess.Popen(command, cwd=self.socket.parent, stdout=subprocess.DEVNULL)
        wait_until(self.socket.exists, "Redis to start")

    def stop(self):
        self._process.terminate()
        self._process.wait()


@pytest.fixture
def redis():
    require(shutil.which("redis-server"), "Redis is not installed")
    oracle("celery")
    with tempfile.TemporaryDirectory() as folder:
        server = Redis(Path(folder))
        server.start()
        yield server
        server.stop()
