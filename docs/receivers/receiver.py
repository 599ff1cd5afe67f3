"""A webhook receiver for Python 3.9 or later, with no dependencies.

WEBHOOK_SECRET=whsec_... WEBHOOK_PROFILE=standard PORT=3000 python3 receiver.py
"""

import base64
import hmac
import json
import os
import re
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOLERANCE_SECONDS = 300
PREFIXES = {"standard": "webhook", "loja": "X-Huskpay", "qorvie": "QorviePay"}


def verify(profile: str, secret: str, headers, body: bytes) -> bool:
    """`body` is the request's own bytes. `headers` must ignore case, as frameworks' do."""

    def header(name: str) -> str:
        return headers.get(f"{PREFIXES[profile]}-{name}", "")

    standard = profile == "standard"
    parts = header("signature").split(" " if standard else ",")
    if standard:
        timestamp = header("timestamp")
    else:
        timestamp = next((part[2:] for part in parts if part.startswith("t=")), "")
    if not re.fullmatch(r"[0-9]{1,12}", timestamp):
        return False
    if abs(time.time() - int(timestamp)) > TOLERANCE_SECONDS:
        return False

    if standard:
        key = base64.b64decode(secret.removeprefix("whsec_") + "==")
        digest = hmac.digest(key, f"{header('id')}.{timestamp}.".encode() + body, "sha256")
        expected = b"v1," + base64.b64encode(digest)
    else:
        digest = hmac.digest(secret.encode(), f"{timestamp}.".encode() + body, "sha256")
        expected = b"v1=" + digest.hex().encode()
    # During a rotation there are several signatures. Any one of them will do.
    return any(hmac.compare_digest(part.encode(), expected) for part in parts)


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not verify(PROFILE, SECRET, self.headers, body):
            return self.send_error(401)
        event = json.loads(body)
        # Store the event under its id here, ignoring an id that you already have. Do the work later.
        print("verified", event["id"], flush=True)
        self.send_response(204)
        self.end_headers()


if __name__ == "__main__":
    SECRET = os.environ.get("WEBHOOK_SECRET")
    PROFILE = os.environ.get("WEBHOOK_PROFILE", "standard")
    if not SECRET or PROFILE not in PREFIXES:
        raise SystemExit("Set WEBHOOK_SECRET, and a known WEBHOOK_PROFILE.")
    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 3000))), Receiver)
    print("listening", flush=True)
    server.serve_forever()
