id: rfclass_label_zmq_source
label: Label ZMQ Source
category: '[RF Class]'
flags:
- python

parameters:
- id: endpoint
  label: Endpoints
  dtype: string
  default: tcp://127.0.0.1:5555
- id: topics
  label: Topics
  dtype: raw
  default: '[]'
- id: server_key
  label: Sensor's key
  dtype: file_open
  default: ''
  hide: part
- id: key
  label: Own secret key
  dtype: file_open
  default: ''
  hide: part

outputs:
- domain: message
  id: events

asserts:
- ${ all('://' in part for part in endpoint.split()) and endpoint != '' }
- ${ isinstance(topics, (list, tuple)) }

templates:
  imports: from gnuradio import rfclass
  make: |-
    rfclass.label_zmq_source(${endpoint}, topics=${topics}, server_key=${server_key}, key=${key})

documentation: |-
  Receives the JSON events of Label ZMQ Sinks or "rfclass live", and gives them as PMT dictionaries.

  Endpoints: one for each sensor, with spaces between. Topics: a list of beginnings, such as ["transmission/lora", "gap/"]; empty is everything.

  Sensor's key: its public .key file, if it encrypts. Own secret key: needed if it admits only some clients.

file_format: 1
