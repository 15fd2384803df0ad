id: rfclass_label_mqtt_sink
label: Label MQTT Sink
category: '[RF Class]'
flags:
- python

parameters:
- id: url
  label: Broker
  dtype: string
  default: mqtt://127.0.0.1

inputs:
- domain: message
  id: events

asserts:
- ${ url.startswith(('mqtt://', 'mqtts://')) }

templates:
  imports: from gnuradio import rfclass
  make: rfclass.label_mqtt_sink(${url})

documentation: |-
  Publishes events to an MQTT broker, on topics such as "rfclass/SENSOR/transmission/lora_sf7", and announces each label to Home Assistant. A slow or absent broker holds nothing up. It needs the Python package paho-mqtt.

  Broker: mqtt://[USER@]HOST[:PORT][/PREFIX], or mqtts:// for TLS with a verified certificate. Add ?ca=FILE to trust your own certificate authority.

  The password is read from the environment variable RFCLASS_MQTT_PASSWORD, or from the file named by ?password_file=FILE, so that the flowgraph never holds it.

file_format: 1
