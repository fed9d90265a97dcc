"""The page's server. It listens on loopback, and answers nothing but its own page."""

import logging
import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_from_directory
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server

from ..data.document import Record
from ..errors import EventDetError
from .session import Conflict, Session

_PAGE = Path(__file__).parent / "page"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Windows may have other types for these in its registry.
_FILES = {"index.html": "text/html", "teach.css": "text/css", "teach.js": "text/javascript"}
_FILES["sentence.js"] = _FILES["teach.js"]
_MAX_REQUEST = 2**20
# How long the page has to learn that the model is saved, if it is still open.
_LAST_POLL_SECONDS = 5


class Server:
    def __init__(self, session: Session, port: int) -> None:
        logging.getLogger("werkzeug").setLevel(logging.WARNING)  # its log would show the token
        self._session, self._told = session, threading.Event()
        token = secrets.token_urlsafe(24)
        app = make_app(session, token, on_finished=self._told.set)
        self._server = make_server("127.0.0.1", port, app, threaded=True)
        self.url = f"http://127.0.0.1:{self._server.port}/{token}/"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def run(self) -> None:
        """Until the model is saved, or Ctrl-C."""
        session = self._session
        try:
            with session.lock:
                while not session.is_finished:
                    session.lock.wait(1)  # on Windows, Ctrl-C cannot end a wait with no limit
            self._told.wait(_LAST_POLL_SECONDS)
        finally:
            self.stop()

    def stop(self) -> None:
        self._server.shutdown()


def make_app(session: Session, token: str, on_finished: Callable[[], None] = lambda: None) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=_MAX_REQUEST, TRUSTED_HOSTS=["127.0.0.1", "localhost"])

    @app.before_request
    def check_caller() -> None:
        """The token keeps other users and sites out, and Host and Origin do so if it leaks."""
        given = request.path.split("/")[1].encode()
        own = f"http://{request.host}"  # this refuses a host that is not trusted
        origin = request.headers.get("Origin", own if request.method == "GET" else None)
        if not secrets.compare_digest(given, token.encode()) or origin != own:
            abort(403, "Open the address that `eventdet teach` printed last.")

    @app.get("/<_>/")
    @app.get("/<_>/<name>")
    def page(_: str, name: str = "index.html") -> Response:
        return send_from_directory(_PAGE, name, mimetype=_FILES.get(name))

    @app.post("/<_>/api/<action>")
    def act(_: str, action: str) -> Response:
        fields = request.get_json()
        with session.lock:
            reply = _act(session, action, fields) | {"progress": session.progress()}
        response = app.json.response(reply)
        assert isinstance(response, Response)
        if reply["progress"]["is_finished"]:
            response.call_on_close(on_finished)
        return response

    @app.errorhandler(HTTPException)
    @app.errorhandler(EventDetError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> tuple[Record, int]:
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code or 500
        return {"error": str(error)}, 400 if isinstance(error, EventDetError) else 500

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    return app


def _act(session: Session, action: str, fields: Any) -> Record:
    match action, fields:
        case "progress", _:
            return {}
        case "next", _:
            return {"card": session.next_card()}
        case "visit", {"place": int(place)} if place >= 0:
            return {"card": session.card_at(place)}
        case "answer", {"id": str(id_), "spans": spans, "types": types, "revision": revision}:
            try:
                session.answer(id_, spans, types, revision)
            except Conflict as conflict:
                return {"card": session.card(id_), "notice": str(conflict)}
            # From an old answer, the way leads to the one after it.
            place = session.card(id_)["place"]
            return {"card": session.card_at(place + 1) if revision else session.next_card()}
        case "skip", {"id": str(id_)}:
            session.skip(id_)
            return {"card": session.next_card()}
        case "undo", _:
            return {"card": session.undo()}
        case "keywords", {"type": str(label), "keywords": str(keywords), "id": str() | None as id_}:
            return {"spans": session.add_keywords(label, keywords, id_)}
        case "finish", _:
            session.finish()
            return {}
    abort(400, "This request is not understood. Reload the page.")
