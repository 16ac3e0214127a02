"""A threaded keep-alive HTTP server on loopback that hands each request to one function."""

import gzip
import socket
import socketserver
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit

from .messages import Request


class Server(socketserver.ThreadingTCPServer):
    request_queue_size = 1024
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, answer, port):
        super().__init__(("127.0.0.1", port), _Handler)
        self.answer = answer
        self.stopping = threading.Event()
        self.connections = set()
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def _accept(self):
        # `serve_forever` polls, which would add its interval to every test.
        while not self.stopping.is_set():
            self.handle_request()

    def stop(self):
        self.stopping.set()
        socket.create_connection(self.server_address).close()
        self._thread.join()
        self.server_close()
        for connection in self.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        try:
            with suppress(ConnectionError):  # tests kill clients at any moment
                super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def _serve(self):
        sent = self._read_body()
        body = gzip.decompress(sent) if self.headers["content-encoding"] == "gzip" else sent
        url = urlsplit(self.path)
        params = dict(parse_qsl(url.query))
        reply = self.server.answer(
            Request(self.command, unquote(url.path), params, self.headers, body, len(sent))
        )
        if not reply.status:
            self.close_connection = True
            return
        lines = [f"HTTP/1.1 {reply.status} {self.responses.get(reply.status, ['Unknown'])[0]}"]
        lines += [f"{name}: {value}" for name, value in reply.headers.items()]
        lines += [f"content-length: {len(reply.body)}", "", ""]
        self.wfile.write("\r\n".join(lines).encode() + reply.body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _read_body(self):
        if self.headers["transfer-encoding"] != "chunked":
            return self._read(int(self.headers["content-length"] or 0))
        chunks = []
        while size := int(self.rfile.readline() or b"0", 16):
            chunks.append(self._read(size + 2)[:-2])
        self._read(2)
        return b"".join(chunks)

    def _read(self, size):
        data = self.rfile.read(size)
        if len(data) < size:
            raise ConnectionResetError("the client left in the middle of its request")
        return data
