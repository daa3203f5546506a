"""Who may call a view. The application refuses to start with a view that does not say."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from flask import Flask

View = Callable[..., Any]
Guard = Callable[[View], View]


def guard(access: str, admit: Callable[..., dict[str, Any]]) -> Guard:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(**arguments: Any) -> Any:
            return view(**admit(**arguments))

        vars(guarded)["access"] = access
        return guarded

    return decorate


public = guard("public", dict)


def require_declared_access(app: Flask) -> None:
    for endpoint, view in app.view_functions.items():
        if endpoint != "static" and not hasattr(view, "access"):
            raise RuntimeError(f"The view {endpoint} needs a guard, such as organiser_only.")
