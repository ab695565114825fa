import hashlib
import json
import math
import os
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import pytest
from alembic import command
from sqlalchemy import JSON, Text, cast, exc, func, literal, make_url, select, text, update

from leaderboard.errors import ConflictError, InputError, NotFoundError, UnavailableError
from leaderboard.settings import Settings
from leaderboard.storage.blobs import DamagedBlobError, load_blob, pack_blob, store_blob
from leaderboard.storage.database import Database
from leaderboard.storage.models.people import Team
from leaderboard.storage.models.site import Blob, Job, Secret
from leaderboard.storage.upgrades import alembic_config
from tests.servers import outage, relaying


def add_job(database, **columns):
    with database.write() as session:
        session.add(job := Job(**{"kind": "score", "subject_id": 1, "benchmark_id": 1} | columns))
    return job.id


def in_threads(work, times):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda _: work(), range(times)))


def test_json_comes_back_as_it_was_and_is_never_undefined(database):
    def stored(value):
        with database.write() as session:
            return session.scalar(select(cast(literal(value, JSON), Text)))

    for value in ([0.1 + 0.2, 1.0, 1e-300, 1e22, 2**70], ["Łukasz\0"], ["NaN"], ["\udce9"]):
        assert repr(json.loads(stored(value))) == repr(value)
    for number in (math.nan, -math.inf):
        with pytest.raises((ValueError, exc.StatementError), match="not JSON compliant"):
            stored({"score": number})


def test_no_concurrent_update_is_lost(database):
    job_id = add_job(database)

    def increment():
        with database.write() as session:
            session.get(Job, job_id, with_for_update=True).attempts += 1

    in_threads(increment, 100)
    with database.read() as session:
        assert session.get(Job, job_id).attempts == 100


def test_a_reader_sees_one_moment_and_blocks_no_writer(database):
    count = select(func.count()).select_from(Job)
    with database.read() as session:
        assert session.scalar(count) == 0
        add_job(database)
        assert session.scalar(count) == 0
    with database.read() as session:
        assert session.scalar(count) == 1


def test_a_failed_transaction_keeps_nothing(database):
    with pytest.raises(exc.IntegrityError), database.write() as session:
        store_blob(session, pack_blob(b"orphan"))
        session.add(Team(benchmark_id=404, name="Nobody", name_key="nobody"))
    with database.read() as session:
        assert session.scalars(select(Blob)).all() == []


def test_values_come_back_alike_from_either_database(database):
    anywhere = datetime(2027, 1, 31, 23, 59, 0, 7, tzinfo=timezone(timedelta(hours=-12)))
    job_id = add_job(database, sent_at=anywhere, subject_id=2**62, reason="a\0b\udce9é")
    with database.read() as session:
        job = session.get(Job, job_id)
    assert (job.sent_at, job.sent_at.tzinfo) == (anywhere, UTC)
    assert (job.subject_id, job.reason) == (2**62, "a�b�é")
    with pytest.raises(InputError, match="too large"):
        add_job(database, subject_id=2**64)


def test_a_file_is_stored_once_and_compressed(database):
    content = b"id,label\n" + b"1,positive\n" * 1000

    def store():
        with database.write() as session:
            return store_blob(session, pack_blob(content))

    (sha256,) = set(in_threads(store, 8))
    assert sha256 == hashlib.sha256(content).hexdigest()
    with database.read() as session:
        assert load_blob(session, sha256) == content
        assert len(session.scalars(select(Blob.data)).one()) < len(content) / 10


def test_a_damaged_or_missing_file_is_never_returned(database):
    blob = pack_blob(b"id,label\n1,positive\n")
    with database.write() as session:
        store_blob(session, blob)
        session.execute(update(Blob).values(data=blob.data[:-1] + b"?"))
    for sha256 in (blob.sha256, "0" * 64):
        with pytest.raises(DamagedBlobError), database.read() as session:
            load_blob(session, sha256)


def test_every_process_agrees_on_the_secret_key_made_on_first_start(database, settings, tmp_path):
    (key,) = set(in_threads(database.secret_key, 8))
    assert len(key) == 64
    with Database.open(settings) as again, Database.open(Settings(tmp_path / "other")) as other:
        assert again.secret_key() == key != other.secret_key()
    assert Database(replace(settings, secret_key="given")).secret_key() == "given"


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
def test_the_data_is_private(tmp_path):
    home = tmp_path / "new"
    with Database.open(Settings(home)) as database:
        database.secret_key()
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (home, *home.iterdir())}
    assert modes.pop("new") == 0o700
    assert set(modes.values()) == {0o600}


def test_a_full_disk_is_a_clear_error_and_stores_nothing(tmp_path):
    with Database.open(Settings(tmp_path)) as database:
        assert not database.is_full()
        with pytest.raises(UnavailableError, match="disk is full"), database.write() as session:
            # SQLite then answers as it does when the disk has no room.
            session.execute(text("PRAGMA max_page_count = 1"))
            session.add(Job(kind="score", subject_id=1, benchmark_id=1))
            store_blob(session, pack_blob(os.urandom(100_000)))
        assert add_job(database) == 1
        assert database.is_full()


@pytest.mark.parametrize("columns", ["nonsense", "1, " * 40_000 + "1"], ids=["unknown", "too many"])
def test_our_own_mistakes_are_not_passed_off_as_outages(database, columns):
    with pytest.raises(exc.DBAPIError), database.read() as session:
        session.execute(text(f"SELECT {columns} FROM jobs"))


def test_a_command_that_only_reads_creates_no_site(tmp_path):
    with pytest.raises(NotFoundError, match="LEADERBOARD_HOME"):
        Database.open(Settings(tmp_path / "typo"), create=False)
    assert not (tmp_path / "typo").exists()


def test_an_unusable_home_is_named(tmp_path):
    (tmp_path / "leaderboard.db").write_text("not a database, " * 100)
    with pytest.raises(UnavailableError, match=r"not a database.*leaderboard\.db"):
        Database.open(Settings(tmp_path))
    with pytest.raises(UnavailableError, match=r"Cannot create.*LEADERBOARD_HOME"):
        Database.open(Settings(tmp_path / "leaderboard.db"))


@pytest.mark.parametrize(
    "url",
    ["ada:hunter2@db", "mysql://ada:hunter2@db/site", "sqlite://", "postgresql://a:b@hunter2@db/c"],
)
def test_a_bad_url_is_refused_without_repeating_it(url, tmp_path):
    with pytest.raises(InputError, match="postgresql://USER") as refusal:
        Database.open(Settings(tmp_path, database_url=url))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.servers
def test_an_outage_of_postgresql_is_a_clear_error_and_passes(postgresql, tmp_path):
    url = postgresql.create_database().replace("postgres@", "postgres:hunter2@")
    settings = Settings(tmp_path, database_url=url)
    with Database.open(settings) as database:
        add_job(database)
        with outage(postgresql):
            with pytest.raises(UnavailableError, match="cannot be reached"):
                add_job(database)
            with pytest.raises(UnavailableError, match="LEADERBOARD_DATABASE_URL") as refusal:
                Database.open(settings)
        assert "hunter2" not in str(refusal.value)
        assert add_job(database) == 2


@pytest.mark.servers
@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_new_site_needs_utf8(encoding, postgresql, tmp_path):
    url = postgresql.create_database(options=f"ENCODING {encoding} LOCALE 'C'")
    with pytest.raises(ConflictError, match=f"encoding is {encoding}.*--encoding UTF8"):
        Database.open(Settings(tmp_path, database_url=url))


@pytest.mark.servers
def test_a_site_already_in_latin1_opens_and_says_what_it_cannot_store(postgresql, tmp_path):
    url = postgresql.create_database(options="ENCODING LATIN1 LOCALE 'C'")
    settings = Settings(tmp_path, database_url=url)
    with Database(settings) as earlier, earlier.engine.begin() as connection:
        command.upgrade(alembic_config(connection), "0001")
    with Database.open(settings) as database:
        add_job(database, reason="é")
        with pytest.raises(InputError, match=r"encoding lacks.*UTF8"):
            add_job(database, reason="Ł")


@pytest.mark.servers
@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("REVOKE CREATE ON SCHEMA public FROM PUBLIC", "lacks rights.*SCHEMA public"),
        ("REVOKE ALL ON SCHEMA public FROM PUBLIC", "lacks rights.*SCHEMA public"),
        ("ALTER ROLE {user} NOLOGIN", "refuses us.*not permitted to log in"),
    ],
)
def test_a_user_who_may_not_write_is_told_why(statement, said, postgresql, tmp_path):
    settings = Settings(tmp_path, database_url=postgresql.create_database())
    with Database(settings) as owner, owner.write() as session:
        user = f"of_{owner.engine.url.database}"
        session.execute(text(f"CREATE USER {user}; {statement.format(user=user)}"))
    url = settings.database_url.replace("postgres@", f"{user}@")
    with pytest.raises(UnavailableError, match=said):
        Database.open(replace(settings, database_url=url))


@pytest.mark.servers
@pytest.mark.parametrize(("query", "seconds"), [("", 30), ("?keepalives_idle=7", 7)])
def test_the_system_watches_for_a_server_that_vanishes(query, seconds, postgresql, tmp_path):
    name = make_url(postgresql.create_database()).database
    with relaying(postgresql.connect) as port:
        url = f"postgresql://postgres@127.0.0.1:{port}/{name}{query}"
        with (
            Database(Settings(tmp_path, url)) as database,
            database.read() as session,
            socket.socket(fileno=os.dup(session.connection().connection.fileno())) as link,
        ):
            assert link.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
            assert link.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE) == seconds


@pytest.mark.servers
def test_a_statement_that_the_server_cuts_short_is_no_outage(postgresql, tmp_path):
    with (
        Database(Settings(tmp_path, postgresql.create_database())) as database,
        pytest.raises(UnavailableError, match="statement_timeout"),
        database.read() as session,
    ):
        session.execute(text("SET LOCAL statement_timeout = 50; SELECT pg_sleep(60)"))


def test_the_version_moves_with_any_processs_commit(database, settings):
    before = database.version()
    with Database.open(settings) as other, other.write() as session:
        session.add(Secret(name="new", value="1"))
    assert database.version() != before


def test_reads_can_share_one_moment_until_their_own_write(database, settings):
    def has(name):
        with database.read() as session:
            return session.get(Secret, name) is not None

    with Database.open(settings) as other, database.one_read():
        assert not has("theirs")
        with other.write() as session:
            session.add(Secret(name="theirs", value="1"))
        assert not has("theirs")
        with database.write() as session:
            session.add(Secret(name="ours", value="1"))
        assert has("theirs") and has("ours")
