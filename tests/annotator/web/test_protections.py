import re
import stat

import pytest
from flask import Blueprint

from annotator.app import create_app
from annotator.core import limits
from annotator.core.errors import UserError
from annotator.web.access import require_declared_access
from tests.conftest import PASSWORD

CREDENTIALS = {"name": "organiser", "password": PASSWORD}


def csrf_token(page):
    return re.search(r'name="csrf_token" value="([^"]+)"', page.text)[1]


def test_a_post_needs_the_pages_token(home, organiser):
    client = create_app(home).test_client()
    token = csrf_token(client.get("/sign-in"))
    assert client.post("/sign-in", data=CREDENTIALS).status_code == 403
    assert client.post("/sign-in", data=CREDENTIALS | {"csrf_token": token}).status_code == 302


def test_headers_and_cookie(app, organiser):
    response = app.test_client().post("/sign-in", data=CREDENTIALS)
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]
    assert "unsafe" not in response.headers["Content-Security-Policy"]
    assert response.headers["Referrer-Policy"] == "strict-origin"
    assert response.headers["Cache-Control"] == "no-store"
    assert {"HttpOnly", "SameSite=Lax"} <= set(response.headers["Set-Cookie"].split("; "))


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:8000", 200), ("127.0.0.1", 200), ("[::1]:8000", 200), ("rebound.example", 400)],
)
def test_host_check(app, host, status):
    assert app.test_client().get("/healthz", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("prefix", ["", "/tools/blindmark"], ids=["stripped", "kept"])
@pytest.mark.parametrize("host", ["lab.example", "127.0.0.1:8000"])
def test_behind_a_tls_proxy_under_a_prefix(home, organiser, monkeypatch, prefix, host):
    monkeypatch.setenv("BLINDMARK_URL", "https://lab.example/tools/blindmark/")
    client = create_app(home).test_client(use_cookies=False)

    def send(method, path, previous=None, **options):
        headers = {"Host": host, "Referer": "https://lab.example/"}
        if previous:
            headers["Cookie"] = previous.headers["Set-Cookie"].partition(";")[0]
        return client.open(prefix + path, method=method, headers=headers, **options)

    assert send("GET", "/").location == "/tools/blindmark/sign-in"
    form = send("GET", "/sign-in")
    assert {"Secure", "Path=/tools/blindmark"} <= set(form.headers["Set-Cookie"].split("; "))
    token = {"csrf_token": csrf_token(form)}
    signed_in = send("POST", "/sign-in", form, data=CREDENTIALS | token)
    assert signed_in.location == "/tools/blindmark/"
    added = send("POST", "/organisers", signed_in, data={"name": "second"} | token)
    page = send("GET", added.location.removeprefix("/tools/blindmark"), signed_in).text
    assert "https://lab.example/tools/blindmark/password/" in page
    assert re.findall(r'(?:href|src|action)="(?!/tools/blindmark/|#)[^"]*', page) == []


def test_a_malformed_public_url_is_refused(home, monkeypatch):
    monkeypatch.setenv("BLINDMARK_URL", "lab.example")
    with pytest.raises(UserError, match="BLINDMARK_URL"):
        create_app(home)


def test_a_stranger_cannot_send_a_large_body(app, organiser):
    response = app.test_client().post("/sign-in", data={"name": "x" * limits.REQUEST_BYTES})
    assert response.status_code == 413
    assert "limit of 4 MB" in response.text


def test_a_view_must_declare_its_access(app):
    forgotten = Blueprint("forgotten", __name__)
    forgotten.add_url_rule("/forgotten", "view", lambda: "")
    app.register_blueprint(forgotten)
    with pytest.raises(RuntimeError, match=r"forgotten\.view"):
        require_declared_access(app)


def test_a_failure_does_not_log_the_link(app, monkeypatch, caplog):
    app.testing = False
    monkeypatch.setattr("annotator.studies.access.hash_token", lambda token: 1 / 0)
    assert app.test_client().get("/join/secret-token").status_code == 500
    assert "ZeroDivisionError" in caplog.text
    assert "secret-token" not in caplog.text


def test_only_its_owner_can_read_a_home(home):
    assert home.secret_key
    assert stat.S_IMODE(home.root.stat().st_mode) == 0o700
    assert stat.S_IMODE((home.root / "secret-key").stat().st_mode) == 0o600


@pytest.mark.parametrize("number", [2**31, 10**30])
def test_a_huge_number_is_no_server_error(client, number):
    assert client.get(f"/studies/{number}").status_code in {400, 404}
