"""A form's life (shown, sent, shown again if refused), and the values and files it carries."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

from flask import Response, flash, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from leaderboard.errors import InputError
from leaderboard.formats.sources import File
from leaderboard.reports.escaping import for_file_name, on_one_line
from leaderboard.web.errors import MISTAKES, for_page, status_of


def form_page(
    template: str, act: Callable[[], ResponseReturnValue], **context: object
) -> ResponseReturnValue:
    """Show `template`. On POST, `act` instead, unless that raises something the user can mend."""
    if request.method != "POST":
        return render_template(template, error=None, **context)
    try:
        return act()
    except MISTAKES as error:
        return render_template(template, error=for_page(error), **context), status_of(error)


def success(message: str, endpoint: str, **values: Any) -> ResponseReturnValue:
    """On to a page that says what was done, and that can be reloaded without doing it again."""
    flash(message, "success")
    return redirect(url_for(endpoint, **values), 303)


def field(name: str) -> str:
    return request.form.get(name, "")


def sent_file(name: str) -> File:
    sent = request.files.get(name)
    if sent is None or not sent.filename:
        raise InputError("No file was chosen. Choose one, and send the form again.")
    return File(on_one_line(sent.filename), sent.read())


def attachment(file: File) -> Response:
    """Never a type that a browser would show, since an upload may be a page with a script."""
    return send_file(
        BytesIO(file.data),
        mimetype="application/octet-stream",
        as_attachment=True,
        download_name=for_file_name(file.name),
    )


def whole_number(name: str, label: str) -> int | None:
    text = request.form.get(name, "").strip()
    try:
        return int(text) if text else None
    except ValueError:
        raise InputError(f"The {label} must be a whole number, not {text!r}.") from None


def page_number() -> int:
    return max(1, request.args.get("page", 1, type=int))
