#!/usr/bin/env python3
"""Print each transmission that a sensor publishes. It needs only pyzmq."""

import json
import sys

import zmq

socket = zmq.Context().socket(zmq.SUB)
socket.heartbeat_ivl, socket.heartbeat_timeout = 1000, 3000  # to notice a sensor's power cut
socket.connect(sys.argv[1] if len(sys.argv) > 1 else "tcp://127.0.0.1:5555")
socket.subscribe("transmission/")
while True:
    topic, body = socket.recv_multipart()
    event = json.loads(body)
    print(event["time"], event["label"], event["confidence"], flush=True)
