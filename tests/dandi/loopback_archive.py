"""A server on this machine that answers as DANDI's API and its S3 storage do, and can be told to go wrong.

It is the HTTP proxy too, so a request for any other host ends here, in `outside`.
"""

import contextlib
import hashlib
import json
import re
import threading
import uuid
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY = "5ec2e7" + "0123456789abcdef" * 2
SIGNATURE = "X-Amz-Signature=may-write-parts"
PART_BYTES = 64 * 2**20
ETAG = "dandi:dandi-etag"
DRAFT = r"/api/dandisets/(\d{6})/versions/draft/"
PAGE = 2


class Refusal(Exception):
    def __init__(self, status, body="", **headers):
        self.reply = status, body, headers


def storage_error(status, code):
    return Refusal(status, f"<?xml version='1.0'?><Error><Code>{code}</Code></Error>".encode())


def etag_of(parts):
    digests = b"".join(hashlib.md5(part).digest() for part in parts)
    return f"{hashlib.md5(digests).hexdigest()}-{len(parts)}"


class LoopbackArchive:
    """`before[NAME]` runs ahead of the method of that name, with its arguments, and may raise a Refusal.

    `calls` counts each method's requests, and `parts` each part's. `spoil` may change a part as it arrives.
    """

    ROUTES = (
        ("GET", r"/api/info/", "info"),
        ("GET", r"/api/auth/token/?", "token"),
        ("GET", r"/api/dandisets/", "list_dandisets"),
        ("POST", r"/api/dandisets/", "create"),
        ("GET", r"/api/dandisets/(\d{6})/", "dandiset"),
        ("GET", DRAFT, "draft"),
        ("PUT", DRAFT, "put_draft"),
        ("GET", DRAFT + "assets/", "list_assets"),
        ("POST", DRAFT + "assets/", "put_asset"),
        ("PUT", DRAFT + r"assets/([\w-]+)/", "put_asset"),
        ("POST", r"/api/uploads/initialize/", "initialize"),
        ("POST", r"/api/uploads/([\w-]+)/complete/", "complete"),
        ("POST", r"/api/uploads/([\w-]+)/validate/", "validate"),
        ("PUT", r"/storage/([\w-]+)/(\d+)", "part"),
        ("POST", r"/storage/([\w-]+)", "join"),
    )

    def __init__(self):
        self.dandisets, self.uploads, self.blobs = {}, {}, {}
        self.before, self.calls, self.parts, self.outside = {}, Counter(), Counter(), []
        self.spoil, self.keys_at_storage = lambda part: part, []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.archive = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        self.add_dandiset("Ours")

    @property
    def environment(self):
        """Makes it the default archive, and the proxy for every other host, so that nothing leaves this machine."""
        variables = {"DANDI_INSTANCE": self.url, "DANDI_OTHER_API_KEY": KEY}
        for name, value in {"http": self.url, "https": self.url, "no": "127.0.0.1"}.items():
            variables |= {f"{name}_proxy": value, f"{name.upper()}_PROXY": value}
        return variables

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add_dandiset(self, name, mine=True, embargoed=False, **metadata):
        number = f"{len(self.dandisets) + 1:06}"
        contact = {"name": "Owner, Test", "roleName": ["dcite:ContactPerson"], "schemaKey": "Person"}
        metadata = {"name": name, "contributor": [contact], **metadata}
        self.dandisets[number] = {"mine": mine, "embargoed": embargoed, "metadata": metadata, "assets": {}}
        return number

    def assets(self, number="000001"):
        return {each["path"]: each for each in self.dandisets[number]["assets"].values()}

    def files(self, number="000001"):
        return {path: b"".join(self.blobs[each["blob"]]) for path, each in self.assets(number).items()}

    def once(self, name, refusal):
        def refuse(*arguments):
            if self.before.pop(name, None):
                raise refusal

        self.before[name] = refuse

    def answer(self, request):
        for method, pattern, name in self.ROUTES:
            if method == request.command and (found := re.fullmatch(pattern, urlsplit(request.path).path)):
                key = request.headers["Authorization"]
                self.calls[name] += 1
                if name in ("part", "join"):
                    self.keys_at_storage += [key] if key else []
                elif name != "info" and key != f"token {KEY}":
                    raise Refusal(401, {"detail": f"Invalid token: {key}"})
                self.before.get(name, lambda *arguments: None)(request, *found.groups())
                return getattr(self, name)(request, *found.groups())
        raise Refusal(404)

    def _dandiset(self, number, to_change=False):
        if number not in self.dandisets:
            raise Refusal(404)
        if to_change and not self.dandisets[number]["mine"]:
            raise Refusal(403)
        return self.dandisets[number]

    def _upload(self, upload_id):
        if upload_id not in self.uploads:
            raise Refusal(404)
        return self.uploads[upload_id]

    def _page(self, request, results):
        page = int(request.query.get("page", 1))
        onward = f"{self.url}{request.path}&page={page + 1}" if page * PAGE < len(results) else None
        return {"count": len(results), "next": onward, "results": results[(page - 1) * PAGE : page * PAGE]}

    def info(self, request):
        from dandischema.consts import DANDI_SCHEMA_VERSION

        return {"schema_version": DANDI_SCHEMA_VERSION, "allowed_schema_versions": [DANDI_SCHEMA_VERSION]}

    def token(self, request):
        return KEY

    def list_dandisets(self, request):
        mine = [self.dandiset(request, number) for number, each in self.dandisets.items() if each["mine"]]
        return self._page(request, mine)

    def create(self, request):
        body, embargoed = request.json(), request.query["embargo"] == "true"
        number = self.add_dandiset(body["name"], embargoed=embargoed, **body["metadata"])
        return self.dandiset(request, number)

    def dandiset(self, request, number):
        found, times = self._dandiset(number), dict.fromkeys(("created", "modified"), "2024-03-05T14:30:00Z")
        draft = {"version": "draft", "name": found["metadata"]["name"], "status": "Pending", **times}
        return {
            "identifier": number,
            "contact_person": "Owner, Test",
            "embargo_status": "EMBARGOED" if found["embargoed"] else "OPEN",
            "most_recent_published_version": None,
            "draft_version": {**draft, "asset_count": len(found["assets"]), "size": 0},
            **times,
        }

    def draft(self, request, number):
        return self._dandiset(number)["metadata"]

    def put_draft(self, request, number):
        self._dandiset(number, to_change=True)["metadata"] = request.json()["metadata"]
        return {}

    def list_assets(self, request, number):
        self._dandiset(number)
        start = request.query.get("path", "")
        return self._page(
            request, [each for path, each in self.assets(number).items() if path.startswith(start)]
        )

    def put_asset(self, request, number, earlier=None):
        assets, body = self._dandiset(number, to_change=True)["assets"], request.json()
        path, blob, asset_id = body["metadata"]["path"], body["blob_id"], str(uuid.uuid4())
        if blob not in self.blobs or (earlier and earlier not in assets):
            raise Refusal(404)
        if any(each["path"] == path and each["asset_id"] != earlier for each in assets.values()):
            raise Refusal(409, "An asset with that path already exists")
        assets.pop(earlier, None)
        # The digest is the archive's own, whatever the client said.
        metadata = {**body["metadata"], "digest": {ETAG: etag_of(self.blobs[blob])}}
        assets[asset_id] = {"asset_id": asset_id, "path": path, "blob": blob, "metadata": metadata}
        return assets[asset_id]

    def initialize(self, request):
        body, upload_id = request.json(), str(uuid.uuid4())
        self._dandiset(body["dandiset"], to_change=True)
        size, etag = body["contentSize"], body["digest"]["value"]
        for blob_id, parts in self.blobs.items():
            if sum(map(len, parts)) == size and etag_of(parts) == etag:
                raise Refusal(409, "Blob already exists.", Location=blob_id)
        sizes = {n: min(PART_BYTES, size - at) for n, at in enumerate(range(0, size, PART_BYTES), 1)}
        self.uploads[upload_id] = {
            "etag": etag,
            "sizes": sizes,
            "parts": {},
            "joined": None,
            "expired": False,
        }
        link = f"{self.url}/storage/{upload_id}"
        parts = [{"part_number": n, "size": sizes[n], "upload_url": f"{link}/{n}?{SIGNATURE}"} for n in sizes]
        return {"upload_id": upload_id, "parts": parts}

    def part(self, request, upload_id, number):
        upload, number = self.uploads[upload_id], int(number)
        self.parts[number] += 1
        if upload["expired"]:
            raise storage_error(403, "AccessDenied")
        if len(request.body()) != upload["sizes"][number]:
            raise storage_error(400, "IncompleteBody")
        upload["parts"][number] = part = self.spoil(request.body())
        return 200, b"", {"ETag": f'"{hashlib.md5(part).hexdigest()}"'}

    def complete(self, request, upload_id):
        self._upload(upload_id)
        listed = [[part["part_number"], part["etag"]] for part in request.json()["parts"]]
        return {"complete_url": f"{self.url}/storage/{upload_id}?{SIGNATURE}", "body": json.dumps(listed)}

    def join(self, request, upload_id):
        upload = self.uploads[upload_id]
        if upload["joined"]:
            raise storage_error(404, "NoSuchUpload")
        parts = sorted(upload["parts"].items())
        if request.json() != [[number, hashlib.md5(part).hexdigest()] for number, part in parts]:
            raise storage_error(400, "InvalidPart")
        upload["joined"] = [part for _, part in parts]
        return b"<CompleteMultipartUploadResult/>"

    def validate(self, request, upload_id):
        upload = self._upload(upload_id)
        if not upload["joined"] or etag_of(upload["joined"]) != upload["etag"]:
            raise Refusal(400, ["The object does not exist, or its ETag does not match."])
        self.blobs[upload_id] = self.uploads.pop(upload_id)["joined"]
        return {"blob_id": upload_id}


class _Handler(BaseHTTPRequestHandler):
    _body = None

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.path).query))

    def body(self):
        if self._body is None:
            self._body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        return self._body

    def json(self):
        if len(self.body()) < int(self.headers["Content-Length"]):
            raise Refusal(400)
        return json.loads(self.body())

    def log_message(self, *arguments):
        pass

    def _serve(self):
        archive = self.server.archive
        try:
            if not self.path.startswith("/"):
                archive.outside.append(self.path)
                raise Refusal(403)
            reply = archive.answer(self)
        except Refusal as refusal:
            reply = refusal.reply
        status, body, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        with contextlib.suppress(ConnectionError):
            self.body()
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_CONNECT = _serve
