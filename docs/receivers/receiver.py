"""A webhook receiver for Python 3.9 or later. Only a whpk_ key needs the cryptography package.

WEBHOOK_SECRET=whsec_... WEBHOOK_PROFILE=standard PORT=3000 python3 receiver.py
The secret may be a whpk_ public key. WEBHOOK_HEADER_PREFIX replaces the profile's prefix.
"""

import base64
import contextlib
import hmac
import json
import os
import re
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOLERANCE_SECONDS = 300
PREFIXES = {"standard": "webhook", "svix": "svix", "loja": "X-Huskpay", "qorvie": "QorviePay"}
STANDARD_WEBHOOKS = {"standard", "svix"}
ENVELOPE_KEYS = {
    "loja": {"id", "type", "livemode", "created_at", "data"},
    "qorvie": {"id", "tipo", "criadoEm", "ambiente", "dados"},
}


def verify(profile: str, secret: str, header, body: bytes) -> bool:
    """`header` reads a header by what follows its prefix. `body` is the request's own bytes."""
    standard = profile in STANDARD_WEBHOOKS
    parts = header("signature").split(" " if standard else ",")
    if standard:
        timestamp = header("timestamp")
    else:
        timestamp = next((part[2:] for part in parts if part.startswith("t=")), "")
    if not re.fullmatch(r"[0-9]{1,12}", timestamp):
        return False
    if abs(time.time() - int(timestamp)) > TOLERANCE_SECONDS:
        return False

    preamble = f"{header('id')}.{timestamp}." if standard else f"{timestamp}."
    content = preamble.encode() + body
    # During a rotation there are several signatures. Any one of them will do.
    # A whpk_ key is public, so it must never reach the HMAC below.
    if "whpk_" in secret:
        return standard and any(matches_ed25519(secret, content, part) for part in parts)
    if standard:
        key = base64.b64decode(secret.removeprefix("whsec_") + "==")
        expected = b"v1," + base64.b64encode(hmac.digest(key, content, "sha256"))
    else:
        expected = b"v1=" + hmac.digest(secret.encode(), content, "sha256").hex().encode()
    return any(hmac.compare_digest(part.encode(), expected) for part in parts)


def matches_ed25519(public_key: str, content: bytes, part: str) -> bool:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    if not re.fullmatch(r"v1a,[A-Za-z0-9+/]{86}==", part):
        return False
    try:
        key = base64.b64decode(public_key.removeprefix("whpk_") + "==")
        Ed25519PublicKey.from_public_bytes(key).verify(base64.b64decode(part[4:]), content)
    except (InvalidSignature, ValueError):
        return False
    return True


def event_id(profile: str, header, body: bytes) -> str:
    """The Event-Id header isn't signed, so it serves only for a body with no envelope."""
    if profile in STANDARD_WEBHOOKS:
        return header("id")
    with contextlib.suppress(ValueError):
        event = json.loads(body)
        if isinstance(event, dict) and ENVELOPE_KEYS[profile].issubset(event):
            return event["id"]
    return header("event-id")


class Receiver(BaseHTTPRequestHandler):
    def header(self, name: str) -> str:
        return self.headers.get(f"{PREFIX}-{name}", "")

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not verify(PROFILE, SECRET, self.header, body):
            return self.send_error(401)
        # Store the body under this id here, ignoring an id that you already have. Do the work later.
        print("verified", event_id(PROFILE, self.header, body), flush=True)
        self.send_response(204)
        self.end_headers()


if __name__ == "__main__":
    SECRET = os.environ.get("WEBHOOK_SECRET")
    PROFILE = os.environ.get("WEBHOOK_PROFILE", "standard")
    if not SECRET or PROFILE not in PREFIXES:
        raise SystemExit("Set WEBHOOK_SECRET, and a known WEBHOOK_PROFILE.")
    PREFIX = os.environ.get("WEBHOOK_HEADER_PREFIX") or PREFIXES[PROFILE]
    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 3000))), Receiver)
    print("listening", flush=True)
    server.serve_forever()
