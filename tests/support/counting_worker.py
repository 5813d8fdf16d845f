"""A worker process that logs, from inside its handler, when it starts and stops each case. Needs only Python."""

import json
import os
import sys
import time
from http.client import HTTPConnection

port, key, log_path, mode = sys.argv[1:]
server = HTTPConnection("127.0.0.1", int(port))
log = os.open(log_path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def post(path, body):
    server.request("POST", f"/api/v1{path}", json.dumps(body), {"Authorization": f"Bearer {key}"})
    reply = server.getresponse()
    assert reply.status == 200, reply.read()
    return json.load(reply)


while True:
    for run in post("/agents/helpdesk/claim", {"wait": "30s"})["runs"]:
        os.write(log, b"+")
        while mode == "hang":
            post(f"/runs/{run['id']}/heartbeat", {})
            os.write(log, b".")
            time.sleep(0.3)
        time.sleep(0.02)
        os.write(log, b"-")
        post(f"/runs/{run['id']}/settle", {"ending": "complete"})
