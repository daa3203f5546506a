"""Host check, proxy handling, cookies, CSRF and response headers."""

import hashlib
import ipaddress
import socket
from collections.abc import Iterable
from datetime import timedelta
from functools import lru_cache
from urllib.parse import SplitResult
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, request
from flask_login import current_user
from flask_wtf import CSRFProtect
from werkzeug.middleware.proxy_fix import ProxyFix

from annotator.core import limits
from annotator.core.addresses import public_address
from annotator.web.once import read_form_keys, send_forms_once


def content_policy(*, forms: str = "'self'", frames: str = "'none'") -> str:
    """`forms` may be posted to, and `frames` may show the page inside theirs."""
    return (
        "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; "
        f"form-action {forms}; frame-ancestors {frames}"
    )


HEADERS = {
    "Content-Security-Policy": content_policy(),
    "Cache-Control": "no-store",
    # The path, which may hold a link's token, never leaves in a Referer.
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def protect(app: Flask, secret_key: str) -> None:
    public = public_address()
    app.config.update(
        SECRET_KEY=secret_key,
        # Cookies ignore ports, so two homes on one machine need two names.
        SESSION_COOKIE_NAME=f"blindmark-{hashlib.sha256(secret_key.encode()).hexdigest()[:8]}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=public.scheme == "https",
        SESSION_COOKIE_PATH=public.path or "/",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=90),
        WTF_CSRF_TIME_LIMIT=None,
        MAX_CONTENT_LENGTH=limits.REQUEST_BYTES,
        MAX_FORM_MEMORY_SIZE=limits.REQUEST_BYTES,
    )
    served = _at_address(app.wsgi_app, public)
    if public.scheme == "https":
        # TLS ends at a proxy, which names the visitor whom the rate limit counts.
        served = ProxyFix(served, x_for=1, x_proto=0)
    app.wsgi_app = served  # type: ignore[method-assign,assignment]
    app.before_request(_allow_upload)
    read_form_keys(app)
    CSRFProtect(app)
    send_forms_once(app)

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response


def _at_address(app: WSGIApplication, public: SplitResult) -> WSGIApplication:
    """Refuse other hosts, and serve as `public` whether or not the proxy strips its prefix."""

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        host = environ.get("HTTP_HOST", "")
        if _host_name(host) != public.hostname and not _is_own_name(host):
            start_response("400 Bad Request", [("Content-Type", "text/plain")])
            return [b"This server does not answer to that name. Set BLINDMARK_URL to use it.\n"]
        if public.netloc:
            if f"{environ['PATH_INFO']}/".startswith(f"{public.path}/"):
                environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(public.path)
            environ["SCRIPT_NAME"], environ["HTTP_HOST"] = public.path, public.netloc
            environ["wsgi.url_scheme"] = public.scheme
        return app(environ, start_response)

    return serve


def _host_name(host: str) -> str:
    return (host[1:].partition("]") if host.startswith("[") else host.partition(":"))[0].lower()


@lru_cache(maxsize=64)
def _is_own_name(host: str) -> bool:
    """An address or this machine's name. Another site's name, rebound to us by DNS, is neither."""
    name, machine = _host_name(host), socket.gethostname().lower()
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name in {"localhost", machine, f"{machine}.local"}
    return True


def _allow_upload() -> None:
    """Only a signed-in organiser may send a large body, and the CSRF check is first to read it."""
    if (request.content_length or 0) > limits.REQUEST_BYTES and current_user.is_authenticated:
        request.max_content_length = limits.UPLOAD_BYTES
