"""A real `nwbtui serve` process on a free loopback port, with an httpx client."""

import json
import os
from pathlib import Path

import httpx

from nwbtui.store.store import Store
from tests.running import start, wait_for


class Server:
    def __init__(self, folder, *arguments):
        self.home, self.root, self.out = (folder.resolve() / name for name in ("home", "rig", "out"))
        self.root.mkdir(exist_ok=True)
        self.arguments = arguments
        self.store = Store(self.home)
        self.start()

    def start(self):
        environment = os.environ | {"NWBTUI_HOME": str(self.home), "NWBTUI_TOKEN": "", "TZ": "UTC"}
        arguments = ["--port", 0, "--root", self.root, "-o", self.out, "--no-llm", "--json", *self.arguments]
        self.process = start("serve", *arguments, env=environment, stderr=None)
        said = json.loads(self.process.stdout.readline())
        self.url, self.token_file = said["url"], Path(said["token_file"])
        self.token = self.token_file.read_text().strip()
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=120, trust_env=False)

    def kill(self):
        self.http.close()
        self.process.kill()
        self.process.communicate()

    def close(self):
        self.kill()
        for session in self.store.sessions():
            if (lease := self.store.leases.get(session.id)) and (worker := lease.process()):
                worker.kill()
        self.store.close()

    def get(self, route, **params):
        return accepted(self.http.get(route, params=params))

    def post(self, route, **body):
        return accepted(self.http.post(route, json=body))

    def begin(self, path, **body):
        """The route of the new session."""
        return "/sessions/" + self.post("/sessions/initialize", dataset_path=str(path), **body)["session_id"]

    def settled(self, route):
        events = self.events(route)
        assert events[-1]["event"] == "end"
        return events[-1]["data"]

    def events(self, route, **headers):
        text = self.http.get(f"{route}/events", headers=headers).text
        blocks = (dict(line.split(": ", 1) for line in each.splitlines()) for each in text.split("\n\n"))
        return [block | {"data": json.loads(block["data"])} for block in blocks if "data" in block]

    def until(self, route, condition):
        wait_for(lambda: condition(self.get(f"{route}/status")))


def accepted(response):
    assert response.status_code == 200, response.text
    return response.json()


def refused(response, status, code, saying=""):
    assert response.status_code == status, response.text
    error = response.json()["error"]
    assert set(error) == {"code", "message", "remedies"}
    assert error["code"] == code
    assert saying in error["message"]
    assert error["remedies"]
