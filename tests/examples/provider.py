"""A small agent service and chat webhook on loopback, for the examples to talk to.

It ignores idempotency keys on purpose: every request starts a session, so `sessions` counts the effects.
"""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "the-agent-token"


class Provider:
    def __init__(self, url):
        self.url = url
        self.sessions = []  # a test moves one on by updating it
        self.messages = []
        self.lookups = []
        self.before_reply = None  # called once, after the next effect; it may return another status

    @property
    def settings(self):
        """What a user sets in their repository, as arguments of `act.run`."""
        return {
            "vars": {"AGENT_URL": self.url},
            "secrets": {"AGENT_TOKEN": TOKEN, "SLACK_WEBHOOK": f"{self.url}/webhook"},
        }

    def start(self, key, issue):
        session = {"id": f"session-{len(self.sessions) + 1}", "key": key, "issue": issue, "status": "working"}
        self.sessions.append(session)
        return session

    def answer(self, method, target, headers, body):
        url = urlsplit(target)
        if (method, url.path) == ("POST", "/webhook"):
            self.messages.append(json.loads(body)["text"])
            return self._status_after_effect(), "ok"
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {}
        if (method, url.path) == ("POST", "/sessions"):
            session = self.start(headers["Idempotency-Key"], int(parse_qs(body)["issue"][0]))
            return self._status_after_effect(), session
        if url.path == "/sessions":
            (key,) = parse_qs(url.query)["key"]
            self.lookups.append(key)
            return 200, [session for session in self.sessions if session["key"] == key]
        named = (session for session in self.sessions if url.path == f"/sessions/{session['id']}")
        return next(((200, session) for session in named), (404, {}))

    def _status_after_effect(self):
        mishap, self.before_reply = self.before_reply, None
        return (mishap and mishap()) or 200


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        status, reply = self.server.provider.answer(self.command, self.path, self.headers, body)
        with suppress(ConnectionError):  # the caller may have been killed
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = respond

    def log_message(self, *arguments):
        pass


@contextmanager
def serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.provider = Provider(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.provider
        finally:
            server.shutdown()
