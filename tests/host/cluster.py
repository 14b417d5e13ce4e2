"""A real kube-apiserver and etcd on loopback, with one pod, whose node is played by a few lines here.

kubectl and the API server do all that they would in a cluster. Only the kubelet is a stand-in: it answers `exec` on
the WebSocket that the API server passes through, with a local process, on a terminal if one is asked for.
"""

import asyncio
import json
import os
import ssl
import subprocess
import termios
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import parse_qs, urlsplit

from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from tests.support import free_port

STDIN, STDOUT, STDERR, STATUS, RESIZE, CLOSE = 0, 1, 2, 3, 4, 255  # the channels of v5.channel.k8s.io


class Kubelet:
    def __init__(self, certificate, key):
        self.execs = []
        self.port = free_port()
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(certificate, key)
        threading.Thread(target=asyncio.run, args=[self._serve()], daemon=True).start()

    async def _serve(self):
        async with serve(self._exec, "127.0.0.1", self.port, ssl=self._tls, subprotocols=["v5.channel.k8s.io"]):
            await asyncio.Event().wait()

    async def _exec(self, client):
        self.execs.append(query := parse_qs(urlsplit(client.request.path).query))
        if "tty" in query:
            master, slave = os.openpty()
            theirs, keys, outputs = [slave] * 3, os.dup(master), {STDOUT: master}
        else:
            (stdin, keys), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
            theirs, outputs = [stdin, stdout, stderr], {STDOUT: out, STDERR: err}
        process = subprocess.Popen(
            ["setsid", *["--ctty"] * ("tty" in query), *query["command"]],
            env={"PATH": os.defpath, "INSIDE": "web", "TERM": "xterm"},
            **dict(zip(("stdin", "stdout", "stderr"), theirs, strict=True)),
        )
        for descriptor in set(theirs):
            os.close(descriptor)
        typing = asyncio.create_task(self._take_input(client, keys))
        with suppress(ConnectionClosed):
            await asyncio.gather(*(self._send_output(client, *each) for each in outputs.items()))
            await asyncio.to_thread(process.wait)
            await client.send(bytes([STATUS]) + b'{"status":"Success"}')
        typing.cancel()

    async def _take_input(self, client, descriptor):
        with os.fdopen(descriptor, "wb") as keys, suppress(ConnectionClosed, OSError):
            async for message in client:
                if message[0] == STDIN:
                    await asyncio.to_thread(lambda data=message[1:]: (keys.write(data), keys.flush()))
                elif message[0] == RESIZE:
                    size = json.loads(message[1:])
                    termios.tcsetwinsize(descriptor, (size["Height"], size["Width"]))
                elif message[0] == CLOSE:
                    break

    async def _send_output(self, client, channel, descriptor):
        with os.fdopen(descriptor, "rb", buffering=0) as output, suppress(OSError):
            while data := await asyncio.to_thread(output.read, 2**15):
                await client.send(bytes([channel]) + data)


@contextmanager
def running_cluster(folder, programs):
    """Gives the environment in which kubectl knows only this cluster, and the kubelet. The pod is `web`."""
    certificate, key, tokens, config = (folder / name for name in ("tls.crt", "tls.key", "tokens", "config"))
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tokens.write_text("throwaway,admin,1,system:masters\n")
    store, peer, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(certificate)}
    parts = {"cluster": cluster, "user": {"token": "throwaway"}, "context": {"cluster": "test", "user": "test"}}
    named = {f"{kind}s": [{"name": "test", kind: part}] for kind, part in parts.items()}
    config.write_text(json.dumps({"current-context": "test", **named}))
    environment = {"PATH": f"{programs}:{os.environ['PATH']}", "KUBECONFIG": str(config), "HOME": str(folder)}
    commands = [
        f"etcd --data-dir etcd --listen-client-urls {store} --advertise-client-urls {store} --listen-peer-urls {peer}",
        f"kube-apiserver --etcd-servers {store} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 "
        f"--secure-port {port} --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 "
        "--tls-cert-file tls.crt --tls-private-key-file tls.key --token-auth-file tokens "
        "--service-account-key-file tls.key --service-account-signing-key-file tls.key --service-account-issuer test "
        "--disable-admission-plugins ServiceAccount --feature-gates TranslateStreamCloseWebsocketRequests=false",
    ]

    def kubectl(arguments, document=None):
        command = ["kubectl", *arguments.split()]
        return subprocess.run(command, input=json.dumps(document), env=environment, capture_output=True, text=True)

    with ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("w"))
        for command in commands:
            server = stack.enter_context(subprocess.Popen(command.split(), cwd=folder, env=environment, stderr=log))
            stack.callback(server.kill)
        while kubectl("get namespace default").returncode:
            assert server.poll() is None, (folder / "log").read_text()[-2000:]
            time.sleep(0.5)
        kubelet = Kubelet(certificate, key)
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet.port}},
        }
        containers = [{"name": name, "image": "none"} for name in ("app", "sidecar")]
        for kind, name, rest in (
            ("Node", "n1", {"status": status}),
            ("Pod", "web", {"spec": {"nodeName": "n1", "containers": containers}}),
            ("Pod", "pending", {"spec": {"containers": containers}}),
        ):
            made = kubectl("create -f -", {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **rest})
            assert not made.returncode, made.stderr
        yield environment, kubelet
