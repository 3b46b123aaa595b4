"""Plays the Model of specs/support-chat.psc through `psc gateway`: python3 model.py http://127.0.0.1:PORT"""

import json
import os
import signal
import sys
import threading
from contextlib import closing
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from script import answer

GATEWAY = sys.argv[1]
HEADERS = {"Content-Type": "application/json"}
if "PSC_GATEWAY_TOKEN" in os.environ:
    HEADERS["Authorization"] = f"Bearer {os.environ['PSC_GATEWAY_TOKEN'].strip()}"
# The gateway is on this machine, so a proxy that the environment names is not for it.
http = build_opener(ProxyHandler({}))


def log(text):
    # In one write, so that the lines of two threads do not mix.
    sys.stdout.write(f"model: {text}\n")


def call(path, body=None):
    data = None if body is None else json.dumps(body).encode()
    with http.open(Request(GATEWAY + path, data, HEADERS)) as response:
        return json.load(response)


class Chat:
    def __init__(self, id):
        self.path = f"/conversations/{id}"
        self.version = 0
        self.moves = []
        self.turns = None
        self.over = False

    def wait(self):
        """Waits for news. Keeps the prompt that is owed an answer, if there is one."""
        news = call(f"{self.path}?after={self.version}")
        self.version, self.moves, self.over = news["version"], news["moves"], news["final"] is not None
        for event in news["events"]:
            if event["message"] == "prompt":
                self.turns = event["payload"]["turns"]
            elif event["message"] in ("stopped", "close"):
                self.turns = None

    def send(self, move, *arguments):
        """Makes the move once it is open. False if the answer is no longer wanted."""
        turns = self.turns
        while self.turns is turns and not self.over:
            if move in self.moves:
                try:
                    # With the version, a piece of an answer that was stopped cannot slip into the next answer.
                    call(f"{self.path}/moves/{move}", {"arguments": arguments, "version": self.version})
                    self.moves = []
                    return True
                except HTTPError as error:
                    if error.code != 409:
                        raise
            self.wait()
        return False

    def write(self):
        with closing(answer(self.turns)) as pieces:
            wanted = all(self.send("token", {"text": piece}) for piece in pieces)
        if wanted and self.send("finish"):
            self.turns = None
            log("finished an answer")
        else:
            log("stopped writing")

    def play(self):
        try:
            while not self.over:
                if self.turns:
                    self.write()
                else:
                    self.wait()
        except Exception:
            # The gateway is still up, so nobody would notice. This makes the desk take `when failed(Model)`.
            call(f"{self.path}/abort", {"reason": "the model has raised an error"})
            raise


# Ctrl-C ends the program without a traceback.
signal.signal(signal.SIGINT, signal.SIG_DFL)
log(f"ready, as process {os.getpid()}")
version = 0
while True:
    news = call(f"/conversations?after={version}")
    version = news["version"]
    for conversation in news["conversations"]:
        if conversation["status"] == "open":
            threading.Thread(target=Chat(conversation["id"]).play, daemon=True).start()
