id: rfclass_label_zmq_sink
label: Label ZMQ Sink
category: '[RF Class]'
flags:
- python

parameters:
- id: endpoint
  label: Endpoint
  dtype: string
  default: tcp://127.0.0.1:5555
- id: format
  label: Format
  dtype: enum
  default: json
  options:
  - json
  - pmt
  option_labels:
  - Topic and JSON
  - PMT
- id: key
  label: Secret key
  dtype: file_open
  default: ''
  hide: part
- id: clients
  label: Allowed clients
  dtype: string
  default: ''
  hide: part

inputs:
- domain: message
  id: events

asserts:
- ${ all('://' in part for part in endpoint.split()) and endpoint != '' }
- ${ bool(key) or not clients }

templates:
  imports: from gnuradio import rfclass
  make: |-
    rfclass.label_zmq_sink(${endpoint}, format='${format}', key=${key}, clients=${clients})

documentation: |-
  Publishes events on a ZMQ PUB socket. A slow or absent subscriber holds nothing up.

  Endpoint: 127.0.0.1 keeps the events on this computer. Any other address lets its network read them, unless there is a key.

  Format: two frames, a topic such as "transmission/lora_sf7/" and JSON; or the PMT that the ZMQ SUB Message Source reads.

  Secret key: a .key_secret file from "rfclass keys", to encrypt. Allowed clients: a folder with the .key files of the only subscribers to admit.

file_format: 1
