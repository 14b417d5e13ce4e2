"""Connections from a server to workers. They carry tokens, secrets and keys typed at terminals, so they are TLS.

Each worker makes a certificate when it starts, and puts its fingerprint in the store. A server trusts nothing else.
"""

import hashlib
import ssl
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import NamedTemporaryFile

import aiohttp
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from stepwell.store.postgres.workers import WorkerInfo

BEAT_HEADER = "stepwell-beat"  # the heartbeat of the worker's that the server went by
GUESS_HEADER = "stepwell-guess"  # a run that the server takes the worker to have still, without having looked
KEY_PREFIX = "server."  # no user's token has a dot
CONNECT_SECONDS = 3.0
IDLE_SECONDS = 30.0  # a worker keeps a connection for longer, so that no request is sent just as it closes


def new_identity(private_folder: Path) -> tuple[ssl.SSLContext, str]:
    """A worker's TLS context, and its certificate's fingerprint."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=stepwell worker")
    builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number()).not_valid_before(now)
    certificate = builder.not_valid_after(now + timedelta(days=3650)).sign(key, hashes.SHA256())
    context, pem = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), serialization.Encoding.PEM
    with NamedTemporaryFile(dir=private_folder, buffering=0) as file:  # ssl reads keys from nothing else
        file.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
        file.write(certificate.public_bytes(pem))
        context.load_cert_chain(file.name)
    return context, hashlib.sha256(certificate.public_bytes(serialization.Encoding.DER)).hexdigest()


class Links:
    """A pool of connections for each worker."""

    def __init__(self) -> None:
        self._sessions: dict[str, aiohttp.ClientSession] = {}

    def to(self, worker: WorkerInfo) -> aiohttp.ClientSession:
        if worker.id not in self._sessions:
            pinned = aiohttp.Fingerprint(bytes.fromhex(worker.fingerprint))
            self._sessions[worker.id] = aiohttp.ClientSession(
                f"https://{worker.address}",
                connector=aiohttp.TCPConnector(ssl=pinned, limit=0, keepalive_timeout=IDLE_SECONDS),
                timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS),
                cookie_jar=aiohttp.DummyCookieJar(),
                headers={"host": "localhost"},
                skip_auto_headers=("accept", "accept-encoding", "content-type", "user-agent"),
            )
        return self._sessions[worker.id]

    async def keep_only(self, workers: Collection[str]) -> None:
        """Requests that wait for any other worker end with an error."""
        for session in [self._sessions.pop(each) for each in self._sessions.keys() - set(workers)]:
            await session.close()
