"""The client among the proxies and certificates that a machine's variables name."""

import os
import socket
from contextlib import closing

import pytest
from werkzeug import Request, Response

from leaderboard.client import remote
from leaderboard.errors import InputError, UnavailableError
from tests.browser import serving
from tests.servers import relaying


@pytest.fixture(autouse=True)
def _plain_machine(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    monkeypatch.setattr(remote, "PATIENCE_SECONDS", 0.01)


def answering(name):
    return Request.application(lambda _: Response(f'{{"from": "{name}"}}'))


def ask(url):
    api = remote.Api(url, None)
    with closing(api.http):
        return api.get("/me")["from"]


@pytest.mark.parametrize(
    ("no_proxy", "expected"),
    [("[::1]", "proxy"), ("localhost, [::1], fd00::/8, 127.0.0.1", "site"), ("*", "site")],
)
def test_no_proxy_is_read_as_people_write_it(no_proxy, expected, monkeypatch):
    with serving(answering("site")) as site, serving(answering("proxy")) as proxy:
        monkeypatch.setenv("http_proxy", proxy.removeprefix("http://"))
        monkeypatch.setenv("HTTPS_PROXY", "socks4://for-other-sites")
        monkeypatch.setenv("NO_PROXY", no_proxy)
        assert ask(site) == expected


@pytest.mark.parametrize("no_proxy", ["[::1]", "::1"])
def test_an_ipv6_site_is_exempt_with_or_without_brackets(no_proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://127.0.0.1")
    with pytest.raises(InputError):
        remote.Api("http://[::1]:8000", None)
    monkeypatch.setenv("NO_PROXY", no_proxy)
    remote.Api("http://[::1]:8000", None).http.close()


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
def test_a_socks_proxy_carries_the_request(scheme, monkeypatch):
    ports = []

    def socks(visitor):
        visitor.recv(3, socket.MSG_WAITALL)
        visitor.sendall(b"\5\0")
        ports.append(int.from_bytes(visitor.recv(10, socket.MSG_WAITALL)[-2:]))
        visitor.sendall(b"\5\0\0\1" + bytes(6))
        return socket.create_connection(("127.0.0.1", ports[0]))

    with serving(answering("site")) as site, relaying(socks) as port:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{port}")
        assert ask(site) == "site"
    assert site.endswith(f":{ports[0]}")


def test_a_proxy_that_hangs_up_is_suspected(monkeypatch):
    with serving(answering("site")) as site, relaying(lambda _: socket.socketpair()[0]) as port:
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{port}")
        with pytest.raises(UnavailableError, match="and the proxy"):
            ask(site)


@pytest.mark.parametrize("proxy", ["socks4://me:hunter2@127.0.0.1", "http://me:hunter2@[::1"])
def test_an_unusable_proxy_is_named_without_its_password(proxy, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", proxy)
    with pytest.raises(InputError, match=r"HTTP_PROXY.*socks5://") as refusal:
        remote.Api("http://127.0.0.1", None)
    assert "hunter2" not in str(refusal.value)


def test_a_private_authority_is_trusted_once_named(certificate, monkeypatch):
    path, context = certificate
    with serving(answering("site"), context) as site:
        with pytest.raises(UnavailableError, match=r"private authority.*SSL_CERT_FILE"):
            ask(site)
        monkeypatch.setenv("SSL_CERT_FILE", str(path))
        assert ask(site) == "site"


@pytest.mark.parametrize("name", ["gone.pem", "key.pem"])
def test_a_stale_certificate_file_matters_only_for_https(name, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0].with_name(name)))
    with serving(answering("site")) as site:
        assert ask(site) == "site"
        with pytest.raises(InputError, match=r"SSL_CERT_FILE.*unset it"):
            ask(site.replace("http", "https"))
