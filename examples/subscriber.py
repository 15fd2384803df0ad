#!/usr/bin/env python3
"""Print each transmission that a sensor publishes. It needs only pyzmq."""

import json
import sys

import zmq

socket = zmq.Context().socket(zmq.SUB)
# Without these, a sensor that loses power is never found again.
socket.tcp_keepalive = socket.tcp_keepalive_idle = socket.tcp_keepalive_intvl = 1
socket.connect(sys.argv[1] if len(sys.argv) > 1 else "tcp://127.0.0.1:5555")
socket.subscribe("transmission/")
while True:
    topic, body = socket.recv_multipart()
    event = json.loads(body)
    print(event["time"], event["label"], event["confidence"], flush=True)
