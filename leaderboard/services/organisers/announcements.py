"""What organisers tell everyone: dated on the benchmark's page, and mailed to its members."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from leaderboard.errors import InputError, NotFoundError
from leaderboard.reports.escaping import on_one_line
from leaderboard.services.accounts.mail import Mailer
from leaderboard.services.core.access import Viewer, open_as_organiser, open_benchmark
from leaderboard.services.core.audit import record_event
from leaderboard.storage.database import Database
from leaderboard.storage.models.benchmarks import Announcement
from leaderboard.storage.models.people import Membership, User

LONGEST_ANNOUNCEMENT = 10_000


@dataclass(frozen=True)
class AnnouncementInfo:
    id: int
    at: datetime
    text: str


@dataclass(frozen=True)
class Mailing:
    mailer: Mailer
    recipients: list[str]
    subject: str
    body: str

    def send(self) -> int:
        """One mail each, so that nobody learns another's address. Returns how many were taken."""
        return sum(self.mailer.send(each, self.subject, self.body) for each in self.recipients)


def announce(database: Database, viewer: Viewer, benchmark: str, text: str) -> Mailing | None:
    """Returns the mail for the caller to send, if the site sends any."""
    mailer, text = Mailer.from_settings(database.settings), text.replace("\r\n", "\n").strip()
    with database.write() as session:
        ours = open_as_organiser(session, viewer, benchmark).benchmark
        if not 0 < len(text) <= LONGEST_ANNOUNCEMENT:
            raise InputError(
                f"The announcement has {len(text):,} characters. "
                f"Write 1 to {LONGEST_ANNOUNCEMENT:,}."
            )
        session.add(Announcement(benchmark_id=ours.id, text=text))
        record_event(session, viewer, ours.id, "announce", detail=text)
        if mailer is None:
            return None
        addresses = session.scalars(
            select(User.email)
            .join(Membership)
            .where(Membership.benchmark_id == ours.id, Membership.status == "active")
        )
        page = f"{str(database.settings.public_url).rstrip('/')}/b/{ours.name}"
        return Mailing(
            mailer,
            sorted(set(filter(None, addresses))),
            on_one_line(f"Announcement: {ours.title}"),
            f"{text}\n\n-- \nYou get this as a member of {ours.title}.\n{page}\n",
        )


def list_announcements(
    database: Database, viewer: Viewer, benchmark: str
) -> list[AnnouncementInfo]:
    """Newest first. Whoever can read the benchmark's page can read them."""
    with database.read() as session:
        ours = open_benchmark(session, viewer, benchmark).benchmark.id
        newest = select(Announcement).filter_by(benchmark_id=ours).order_by(Announcement.id.desc())
        return [AnnouncementInfo(a.id, a.created_at, a.text) for a in session.scalars(newest)]


def retract_announcement(database: Database, viewer: Viewer, benchmark: str, number: int) -> None:
    with database.write() as session:
        ours = open_as_organiser(session, viewer, benchmark).benchmark.id
        found = session.scalar(select(Announcement).filter_by(benchmark_id=ours, id=number))
        if found is None:
            raise NotFoundError("There is no such announcement. It may have been taken down.")
        record_event(session, viewer, ours, "retract announcement", detail=found.text)
        session.delete(found)
