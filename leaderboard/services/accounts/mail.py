"""Sending plain-text mail through the operator's SMTP server."""

import base64
import logging
import smtplib
import ssl
from dataclasses import dataclass, field
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr
from typing import Self
from urllib.parse import unquote, urlsplit

from leaderboard.errors import InputError
from leaderboard.settings import Settings

_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}
_TIMEOUT_SECONDS = 20

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Mailer:
    scheme: str
    host: str
    port: int
    sender: str
    user: str
    password: str = field(repr=False)

    @classmethod
    def from_settings(cls, settings: Settings) -> Self | None:
        """None if no server is set."""
        if not settings.smtp_url:
            return None
        if not settings.public_url:
            raise InputError(
                "LEADERBOARD_SMTP_URL needs LEADERBOARD_PUBLIC_URL, the site's address. "
                "A link in a mail must not depend on the host name that a visitor sent."
            )
        try:
            url = urlsplit(settings.smtp_url)
            port = url.port or _PORTS[url.scheme]
            if url.scheme not in _PORTS or not url.hostname:
                raise ValueError(url.scheme)
        except (KeyError, ValueError):
            # The value may hold a password, so it is not repeated.
            raise InputError(
                "LEADERBOARD_SMTP_URL must look like smtp+starttls://user:password@host:587. "
                f"Its scheme is one of {', '.join(_PORTS)}."
            ) from None
        sender = settings.mail_from or f"leaderboard@{urlsplit(settings.public_url).hostname}"
        if "@" not in parseaddr(sender)[1] or not sender.isprintable():
            raise InputError(f"LEADERBOARD_MAIL_FROM is {sender!r}. Give a mail address.")
        user, password = unquote(url.username or ""), unquote(url.password or "")
        return cls(url.scheme, url.hostname, port, sender, user, password)

    def send(self, recipient: str, subject: str, body: str) -> bool:
        """Whether the server took it. A failure is logged."""
        message = EmailMessage()
        message["From"] = self.sender
        message["To"] = recipient
        message["Subject"] = subject
        message["Date"] = formatdate(usegmt=True)
        message["Message-ID"] = make_msgid(domain=parseaddr(self.sender)[1].rpartition("@")[2])
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(body, cte="quoted-printable")
        try:
            with self._connect() as server:
                if self.scheme == "smtp+starttls":
                    server.starttls(context=ssl.create_default_context())
                if self.user:
                    self._log_in(server)
                server.send_message(message, to_addrs=[recipient])
        except (OSError, UnicodeError) as error:
            log.error("Could not send mail through %s:%d: %s", self.host, self.port, error)
            return False
        return True

    def _log_in(self, server: smtplib.SMTP) -> None:
        credentials = f"\0{self.user}\0{self.password}"
        if credentials.isascii():
            server.login(self.user, self.password)
            return
        # smtplib sends only ASCII. PLAIN is the mechanism that is defined for UTF-8.
        server.ehlo_or_helo_if_needed()
        code, reply = server.docmd("AUTH PLAIN", base64.b64encode(credentials.encode()).decode())
        if code != 235:
            raise smtplib.SMTPAuthenticationError(code, reply)

    def _connect(self) -> smtplib.SMTP:
        if self.scheme == "smtps":
            # smtplib's own context would accept any certificate.
            context = ssl.create_default_context()
            return smtplib.SMTP_SSL(self.host, self.port, timeout=_TIMEOUT_SECONDS, context=context)
        return smtplib.SMTP(self.host, self.port, timeout=_TIMEOUT_SECONDS)
