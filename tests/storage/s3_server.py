"""Enough of S3, on loopback, for pyarrow's own client. Its users have rights under one prefix."""

import io
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

PREFIX = "alice/"


class S3Server(ThreadingHTTPServer):
    """One bucket.

    Attributes:
        objects: The content under each key.
        denied: The keys of the requests that were refused.
        before: Called with the action and the key of each request. It may hold the request up,
            or return the status and the code of an error to answer with.
        hides_missing: Whether to deny a request for a missing key, as S3 does to a user who may
            not list it.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.objects, self.uploads, self.denied = {}, {}, []
        self.before = lambda action, key: None
        self.hides_missing, self.turns = False, defaultdict(threading.Lock)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def uri(self, key, user="first"):
        options = f"scheme=http&region=us-east-1&endpoint_override=127.0.0.1:{self.server_port}"
        return f"s3://{user}:password@bucket/{key}?{options}"


def _joined_chunks(file):
    chunks = []
    while size := int(file.readline(), 16):
        chunks.append(file.read(size + 2)[:-2])
    while file.readline().strip():  # trailers
        pass
    return b"".join(chunks)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def serve_in_turn(self):
        """While a request is held up, the client's own retries wait behind it."""
        with self.server.turns[self.headers["Authorization"].partition("/")[0]]:
            self.serve()

    do_HEAD = do_GET = do_PUT = do_POST = do_DELETE = serve_in_turn  # noqa: N815

    def read_body(self):
        if self.headers["Transfer-Encoding"] == "chunked":
            body = _joined_chunks(self.rfile)
        else:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_chunked = self.headers["Content-Encoding"] == "aws-chunked"
        return _joined_chunks(io.BytesIO(body)) if is_chunked else body

    def serve(self):
        url = urlsplit(self.path)
        self.query = dict(parse_qsl(url.query, keep_blank_values=True))
        self.body = self.read_body()
        action, key = self.command.lower(), unquote(url.path).removeprefix("/bucket").lstrip("/")
        if "list-type" in self.query:
            action, key = "list", self.query.get("prefix", "")
        elif "x-amz-copy-source" in self.headers:
            action = "copy"
        if not key.startswith(PREFIX):
            self.server.denied.append(key)
            self.fail(403, "AccessDenied")
        elif error := self.server.before(action, key):
            self.fail(*error)
        else:
            try:
                getattr(self, f"on_{action}")(key, self.server.objects)
            except KeyError:
                self.fail(
                    *(403, "AccessDenied") if self.server.hides_missing else (404, "NoSuchKey")
                )

    def on_head(self, key, objects):
        self.answer(objects[key])

    def on_get(self, key, objects):
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        self.answer(objects[key][first : last + 1])

    def on_put(self, key, objects):
        if "uploadId" in self.query:
            self.server.uploads[key][int(self.query["partNumber"])] = self.body
        else:
            objects[key] = self.body
        self.answer()

    def on_post(self, key, objects):
        if "uploads" in self.query:
            self.server.uploads[key] = {}
            self.answer_with("InitiateMultipartUploadResult", "<UploadId>1</UploadId>")
        else:
            objects[key] = b"".join(part for _, part in sorted(self.server.uploads[key].items()))
            self.answer_with("CompleteMultipartUploadResult", "<ETag>1</ETag>")

    def on_copy(self, key, objects):
        objects[key] = objects[unquote(self.headers["x-amz-copy-source"]).partition("bucket/")[2]]
        self.answer_with("CopyObjectResult", "<ETag>1</ETag>")

    def on_delete(self, key, objects):
        if "uploadId" not in self.query:
            objects.pop(key, None)
        self.answer()

    def on_list(self, prefix, objects):
        entries = set()
        for key, content in objects.copy().items():
            name, slash, _ = key.removeprefix(prefix).partition("/")
            if key.startswith(prefix) and slash:
                entries.add(f"<CommonPrefixes><Prefix>{prefix}{name}/</Prefix></CommonPrefixes>")
            elif key.startswith(prefix):
                entries.add(f"<Contents><Key>{key}</Key><Size>{len(content)}</Size></Contents>")
        count = f"<KeyCount>{len(entries)}</KeyCount>"
        self.answer_with("ListBucketResult", count + "".join(sorted(entries)))

    def fail(self, status, code):
        self.answer_with("Error", f"<Code>{code}</Code><Message>{code}</Message>", status)

    def answer_with(self, tag, content, status=200):
        self.answer(f"<{tag}>{content}</{tag}>".encode(), status)

    def answer(self, body=b"", status=200):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", '"1"')
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
