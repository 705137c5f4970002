#!/usr/bin/python3
"""store.py FOLDER [CERTIFICATE]: a stand-in on loopback for Pyroscope's POST /ingest, with its rules for requests.

The rules are those of pkg/ingester/pyroscope, pkg/validation and api/model/labelset in Pyroscope's source, with the
default limits. It writes its port to FOLDER/port, a line for each request to FOLDER/log, and each body that it takes to
FOLDER/N.pb.gz. While FOLDER/answer is there, it has the answer: "STATUS TEXT", or "hang". While FOLDER/authorization
or FOLDER/tenant is there, that header must be the same.
"""
import gzip
import hashlib
import http.server
import json
import re
import ssl
import sys
import threading
import time
import urllib.parse
from pathlib import Path

FOLDER = Path(sys.argv[1])
LOCK = threading.Lock()
SAMPLE_TYPE, SAMPLE, STRING, TIME = 1, 2, 6, 9


class Refusal(Exception):
    pass


def require(condition, status, text):
    if not condition:
        raise Refusal(status, text)


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return value, at


def fields(data):
    """A message's values, by field."""
    found, at = {}, 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        if key & 7 == 2:
            value, at = data[at:at + value], at + value
        found.setdefault(key >> 3, []).append(value)
    return found


def parse_name(name):
    match = re.fullmatch(r"([\w./-]+)\{([^{}]*)\}", name, re.ASCII)
    require(match, 400, "name: invalid service name")
    labels = dict(pair.split("=", 1) for pair in match[2].split(","))
    require(all(re.fullmatch(r"[A-Za-z_][\w.]*", key, re.ASCII) for key in labels), 400, "name: invalid label name")
    return match[1], labels


def check_profile(body, nr_labels):
    def valid(condition, text):
        require(condition, 422, f"pushing IngestInput-pprof failed invalid_argument: {text}")

    raw = gzip.decompress(body)
    profile = fields(raw)
    strings = [text.decode() for text in profile[STRING]]
    types = [strings[fields(pair)[1][0]] for pair in profile[SAMPLE_TYPE]]
    samples = [fields(sample) for sample in profile.get(SAMPLE, [])]
    valid(strings[0] == "", "string 0 should be empty")
    valid(len(raw) <= 4 << 20 and len(samples) <= 16000, "it is too big")
    valid(not any("-" in name for name in types), "sample type contains -")
    valid(-3600 < profile[TIME][0] / 1e9 - time.time() < 600, "it is outside the ingestion window")
    for sample in samples:
        valid(sum(byte < 128 for byte in sample[2][0]) == len(types), "sample value length mismatch")
        valid(nr_labels + len(sample[3]) + 4 <= 30, "too many labels")
    return {"time_ms": profile[TIME][0] // 10**6, "rows": len(samples), "types": types}


def setting(name):
    try:
        return (FOLDER / name).read_text().strip()
    except FileNotFoundError:
        return None


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def check(self, body, entry):
        url = urllib.parse.urlsplit(self.path)
        query = dict(urllib.parse.parse_qsl(url.query))
        if setting("answer"):
            status, _, text = setting("answer").partition(" ")
            raise Refusal(int(status), text)
        require(url.path == "/ingest", 404, "page not found")
        require(self.headers["Authorization"] == setting("authorization"), 401, "authentication error")
        require(self.headers["X-Scope-OrgID"] == setting("tenant"), 401, "no org id")
        require(query["format"] == "pprof" and int(query["from"]) < int(query["until"]), 400, "bad query")
        entry["service"], entry["labels"] = parse_name(query["name"])
        entry |= check_profile(body, len(entry["labels"]))
        require(int(query["from"]) <= entry["time_ms"] / 1000 <= int(query["until"]), 400, "the times differ")

    def log_entry(self, entry, body):
        with LOCK, (FOLDER / "log").open("a") as log:
            if entry["status"] == 200:
                (FOLDER / f"{len(list(FOLDER.glob('*.pb.gz'))) + 1:04}.pb.gz").write_bytes(body)
            print(json.dumps(entry), file=log)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        entry, text = {"status": 200, "body": hashlib.sha256(body).hexdigest()}, ""
        if setting("answer") == "hang":
            self.log_entry(entry | {"status": 0}, body)
            threading.Event().wait()
        try:
            self.check(body, entry)
        except Refusal as refusal:
            entry["status"], text = refusal.args
        self.log_entry(entry, body)
        self.send_response(entry["status"])
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
if sys.argv[2:]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[2])
    server.socket = context.wrap_socket(server.socket, server_side=True)
(FOLDER / "log").touch()
(FOLDER / "port").write_text(str(server.server_port))
server.serve_forever()
