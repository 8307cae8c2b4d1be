"""A Postgres of fundpick's own, in its data folder, shared by every process that uses that folder.

Three file locks say who is there. The kernel frees them however their holders die, so none is ever stale.
`users.lock` is shared by the processes inside `private_postgres`, `server.lock` is inherited by every Postgres process,
and `turn.lock` is held to start or stop the server.
"""

import fcntl
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psycopg
from psycopg import pq
from psycopg.conninfo import make_conninfo

from fundpick.errors import DatabaseUnavailable
from fundpick.store.postgres.programs import find_programs, unprivileged

PORT = 5432  # It only names the socket, since the server is off the network.
SOCKET = f".s.PGSQL.{PORT}"
SOCKET_FOLDER = "."  # This is the cluster's folder. It is relative, so that its full path may be of any length.
MAX_SOCKET_PATH_BYTES = 103  # macOS has the lowest limit.
PATIENCE_SECONDS = 300  # Recovery after a crash may replay all of max_wal_size.
WATCH_SECONDS = 1.0
MAX_LOG_BYTES = 8 * 2**20
SERVICE_ROLE = "fundpick_service"
OPTIONS = {
    "listen_addresses": "",
    "port": PORT,
    "unix_socket_directories": SOCKET_FOLDER,
    "dynamic_shared_memory_type": "mmap",  # This keeps it in the private folder, out of /dev/shm.
    "shared_buffers": "256MB",
    "work_mem": "32MB",
    "maintenance_work_mem": "256MB",
    # A month of quotes touches most pages of their index, and each checkpoint makes Postgres log those pages whole.
    "max_wal_size": "1GB",
    "wal_level": "minimal",
    "max_wal_senders": 0,
    "log_checkpoints": "off",
    "log_min_error_statement": "panic",  # A failed query of a review names the funds that someone holds.
}


@contextmanager
def private_postgres(data_dir: Path) -> Iterator[str]:
    """Give the superuser's libpq address.

    The first process to enter starts the server, any of them restarts it if it dies, and the last to leave stops it.
    """
    folder = data_dir.absolute() / "postgres"
    with ExitStack() as stack:
        try:
            _claim(folder)
            host = stack.enter_context(_short_path(folder / "cluster"))
            url = make_conninfo(host=str(host), hostaddr="", port=PORT, user="postgres", dbname="postgres")
            presence = stack.enter_context((folder / "users.lock").open("a")).fileno()
            stack.callback(_leave, folder, presence)
            with _start_stop_lock(folder):
                fcntl.flock(presence, fcntl.LOCK_SH)
                _start(folder, url)
        except OSError as error:
            raise DatabaseUnavailable(
                f"Cannot keep a database in {data_dir}: {error}. Set FUNDPICK_DATA_DIR."
            ) from None
        leaving = threading.Event()
        stack.callback(leaving.set)
        threading.Thread(target=_watch, args=(folder, url, leaving), daemon=True).start()
        yield url


def service_address(superuser_url: str) -> str:
    """Return the address of a role that owns the database but cannot reach the file system, creating it if need be."""
    with psycopg.connect(superuser_url, client_encoding="utf8") as connection:
        connection.execute("SELECT pg_advisory_xact_lock(0)")  # Several processes may be starting together.
        connection.execute(Path(__file__).with_name("service_role.sql").read_bytes())
    return make_conninfo(superuser_url, user=SERVICE_ROLE)


def _claim(folder: Path) -> None:
    """This folder's mode is all that keeps other users from the socket and the data."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_uid != os.geteuid():
        raise DatabaseUnavailable(f"{folder} belongs to another user. Run fundpick as them, or set FUNDPICK_DATA_DIR.")
    folder.chmod(0o700)


@contextmanager
def _short_path(cluster: Path) -> Iterator[Path]:
    # libpq splits a list of hosts at commas.
    if len(bytes(cluster / SOCKET)) <= MAX_SOCKET_PATH_BYTES and "," not in str(cluster):
        yield cluster
        return
    with tempfile.TemporaryDirectory(prefix="fundpick-", dir="/tmp") as short:  # TMPDIR may be long too.
        link = Path(short, "cluster")
        link.symlink_to(cluster)
        yield link


@contextmanager
def _start_stop_lock(folder: Path) -> Iterator[None]:
    with (folder / "turn.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)  # Closing would not release it if a fork has copied it.


def _is_held(path: Path) -> bool:
    """Return whether a process holds this lock. Call it under `turn.lock`, as asking takes the lock for an instant."""
    with path.open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        fcntl.flock(lock, fcntl.LOCK_UN)
        return False


def _polling(folder: Path, goal: str) -> Iterator[None]:
    began = time.monotonic()
    while (waited := time.monotonic() - began) < PATIENCE_SECONDS:
        yield
        time.sleep(min(0.002 + waited / 20, 0.2))
    raise DatabaseUnavailable(f"The private Postgres did not {goal} in {PATIENCE_SECONDS} s. See {folder}/server.log.")


def _start(folder: Path, url: str) -> None:
    """Return once the server answers, waiting for one that is half started or half stopped."""
    cluster, launched = folder / "cluster", False
    for _ in _polling(folder, "start"):
        if _is_held(folder / "server.lock"):
            if pq.PGconn.ping(url.encode()) == pq.Ping.OK:
                return
        elif launched:
            raise _failure(folder)
        elif not cluster.exists():
            _create(folder)
        else:
            _forget_dead_server(cluster)
            options = [f"--{name}={value}" for name, value in OPTIONS.items()]
            server = _launch(cluster, find_programs(cluster) / "postgres", *options)
            threading.Thread(target=server.wait, daemon=True).start()  # Waiting leaves no zombie.
            launched = True


def _create(folder: Path) -> None:
    """The cluster gets its name only once it is whole."""
    programs, draft = find_programs(folder / "cluster"), folder / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    if _launch(draft, programs / "initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8").wait():
        raise _failure(folder)
    draft.rename(folder / "cluster")


def _launch(cluster: Path, program: Path, *options: str) -> subprocess.Popen[bytes]:
    folder = cluster.parent
    cluster.chmod(0o700)  # Postgres demands this mode, which a copied folder may have lost.
    with suppress(FileNotFoundError):
        (folder / "server.log").replace(folder / "server.log.1")
    with (folder / "server.lock").open("a") as lock, (folder / "server.log").open("a") as log, ExitStack() as stack:
        descriptor = os.open(cluster, os.O_RDONLY | os.O_DIRECTORY)
        stack.callback(os.close, descriptor)
        fcntl.flock(lock, fcntl.LOCK_EX)
        return subprocess.Popen(
            [*unprivileged(cluster, descriptor, program), *options],
            cwd="/",
            env={name: value for name, value in os.environ.items() if name in ("PATH", "LD_LIBRARY_PATH")}
            | {"LC_ALL": "C", "TZ": "UTC"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno(), descriptor],
            start_new_session=True,  # This keeps the terminal's Ctrl-C from it.
        )


def _failure(folder: Path) -> DatabaseUnavailable:
    log = folder / "server.log"
    ending = " ".join(log.read_text(errors="replace").splitlines()[-4:])
    return DatabaseUnavailable(f"The private Postgres did not start. {log} ends: {ending}")


def _pid_and_socket_folder(cluster: Path) -> tuple[str, str]:
    """Read both from Postgres's pid file. Each is empty until the server has got far enough to write it."""
    lines = []
    with suppress(FileNotFoundError):
        lines = (cluster / "postmaster.pid").read_text(errors="replace").splitlines()
    return "".join(lines[:1]), "".join(lines[4:5])


def _forget_dead_server(cluster: Path) -> None:
    """Postgres would take a zombie, or any process that got the same pid after a reboot, for a live server."""
    if _pid_and_socket_folder(cluster)[1] in ("", SOCKET_FOLDER):  # Any other was started by hand.
        (cluster / "postmaster.pid").unlink(missing_ok=True)
        (cluster / f"{SOCKET}.lock").unlink(missing_ok=True)


def _watch(folder: Path, url: str, leaving: threading.Event) -> None:
    while not leaving.wait(WATCH_SECONDS):
        # While it stays down, each query says so, and server.log says why.
        with suppress(OSError, DatabaseUnavailable), _start_stop_lock(folder):
            if not leaving.is_set() and (folder / "cluster").exists() and not _is_held(folder / "server.lock"):
                _start(folder, url)
            _rotate_log(folder)


def _rotate_log(folder: Path) -> None:
    """Postgres keeps its log open for appending, so the file is copied and emptied instead of being renamed."""
    log = folder / "server.log"
    if log.stat().st_size > MAX_LOG_BYTES:
        shutil.copyfile(log, folder / "server.log.1")
        os.truncate(log, 0)


def _leave(folder: Path, presence: int) -> None:
    with suppress(FileNotFoundError), _start_stop_lock(folder):  # A server whose folder is deleted stops by itself.
        fcntl.flock(presence, fcntl.LOCK_UN)
        if _is_held(folder / "users.lock"):
            return
        signalled = False
        for _ in _polling(folder, "stop"):
            if not _is_held(folder / "server.lock"):
                return
            pid, socket_folder = _pid_and_socket_folder(folder / "cluster")
            if socket_folder == SOCKET_FOLDER and not signalled:
                with suppress(ProcessLookupError):
                    os.kill(int(pid), signal.SIGINT)  # This asks Postgres for a fast, clean shutdown.
                signalled = True
