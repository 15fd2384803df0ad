id: rfclass_classifier
label: Classifier
category: '[RF Class]'
flags:
- python

parameters:
- id: model
  label: Model
  dtype: file_open
  default: ''
- id: sample_rate
  label: Sample rate
  dtype: real
  default: samp_rate
- id: frequency
  label: Centre frequency
  dtype: real
  default: '0'
- id: threshold
  label: Threshold
  dtype: real
  default: '-1'
  hide: part
- id: live
  label: When behind
  dtype: enum
  default: None
  options:
  - None
  - 'True'
  - 'False'
  option_labels:
  - Skip if from a radio
  - Skip
  - Wait
  hide: part
- id: within
  label: Only within
  dtype: string
  default: ''
  hide: ${ 'none' if within else 'part' }
- id: windows
  label: Window classes
  dtype: bool
  default: 'False'
  hide: part
- id: source
  label: Sensor name
  dtype: string
  default: ''
  category: More
  hide: part
- id: threads
  label: Threads
  dtype: int
  default: '1'
  category: More
  hide: part
- id: device
  label: Torch device
  dtype: string
  default: cpu
  category: More
  hide: part
- id: labels
  label: Labels (no card)
  dtype: raw
  default: '[]'
  category: More
  hide: part
- id: window
  label: Window (no card)
  dtype: int
  default: '0'
  category: More
  hide: part
- id: engine
  label: Engine
  dtype: enum
  default: auto
  options:
  - auto
  - native
  - torch
  - torchscript
  - onnx
  category: More
  hide: part

inputs:
- domain: stream
  dtype: complex

outputs:
- domain: stream
  dtype: complex
  optional: true
- label: classes
  domain: stream
  dtype: short
  optional: true
  hide: ${ not windows }
- domain: message
  id: events
  optional: true

asserts:
- ${ sample_rate > 0 }
- ${ threshold <= 1 }
- ${ threads >= 1 }
- ${ isinstance(labels, (list, tuple)) }

templates:
  imports: from gnuradio import rfclass
  make: |-
    rfclass.classifier(
        model=${model},
        sample_rate=${sample_rate},
        frequency=${frequency} or None,
        threshold=${threshold},
        live=${live},
        source=${source},
        threads=${threads},
        device=${device},
        labels=${labels},
        window=${window},
        within=${within},
        windows=${windows},
        engine='${engine}')
  callbacks:
  - set_model(${model})
  - set_threshold(${threshold})

documentation: |-
  Labels each transmission in a stream. This is the fast way to run a model.

  Model: a file from "rfclass train". Empty is the shipped model, for Sigfox, LoRa and 802.15.4g. A TorchScript or ONNX file from elsewhere also needs Labels and Window, under More.

  Centre frequency: 0 if it is not known. A radio's rx_rate and rx_freq tags overrule rate and frequency.

  Threshold: a label with less confidence becomes "unknown". -1 is the model's own. Model and threshold can be changed while running.

  When behind: a radio is never held up. What can't be classified in time is skipped, reported as a gap, and leaves as zeros. A file just waits.

  The port "events" gives a PMT dictionary for each start, transmission, gap and status. The output may be left unconnected. It has a tag "rfclass" where each label was decided.

  Only within: fed by another Classifier, report only the transmissions to which that one gave a label like this, such as lora_*.

  Window classes: a second output with the best class of every window, for a window model.

file_format: 1
