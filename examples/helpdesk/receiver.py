"""Prints the help desk's events, once their signature is verified: `python3 receiver.py [PORT]`.

It needs no package. A receiver of your own can leave the check to `standardwebhooks`.
"""

import base64
import hmac
import json
import os
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

SECRET = os.environ.get("WEBHOOK_SECRET") or "whsec_YSBwdWJsaWMgc2VjcmV0LCBmb3IgdGhlIGV4YW1wbGU="
KEY = base64.b64decode(SECRET.removeprefix("whsec_"))
MAX_AGE_SECONDS = 300

# An event may come more than once, always under the same id.
seen: set[str] = set()


def is_genuine(event_id: str, timestamp: str, signatures: str, body: bytes) -> bool:
    if not timestamp.isdecimal() or abs(time.time() - int(timestamp)) > MAX_AGE_SECONDS:
        return False
    digest = hmac.digest(KEY, f"{event_id}.{timestamp}.".encode() + body, "sha256")
    expected = b"v1," + base64.b64encode(digest)
    return any(hmac.compare_digest(signature.encode(), expected) for signature in signatures.split())


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        event_id, timestamp, signatures = (
            self.headers.get(f"webhook-{it}", "") for it in ("id", "timestamp", "signature")
        )
        genuine = is_genuine(event_id, timestamp, signatures, body)
        if genuine and event_id not in seen:
            seen.add(event_id)
            event = json.loads(body)
            print(event["type"], json.dumps(event["data"]), flush=True)
        self.send_response(204 if genuine else 401)
        self.end_headers()


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 3002), Receiver)
    print(f"Listening on http://127.0.0.1:{server.server_port}/events", flush=True)
    server.serve_forever()
