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
- id: second_model
  label: Second model
  dtype: file_open
  default: ''
  hide: ${ 'none' if second_model else 'part' }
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
- id: isolate
  label: Isolate
  dtype: bool
  default: 'False'
  hide: ${ 'none' if isolate else 'part' }
- id: tags
  label: Stream tags
  dtype: enum
  default: event
  options:
  - event
  - short
  - both
  option_labels:
  - Whole event
  - Short start and end
  - Both
  hide: ${ 'part' if tags == 'event' else 'none' }
- id: burst_rate
  label: Rate of bursts
  dtype: real
  default: '0'
  hide: ${ 'none' if burst_rate else 'part' }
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
- id: deep
  label: Deep LoRa search
  dtype: enum
  default: None
  options:
  - None
  - 'True'
  - 'False'
  option_labels:
  - By sample rate
  - 'On'
  - 'Off'
  category: More
  hide: part
- id: ppm
  label: Receiver error (ppm)
  dtype: raw
  default: None
  category: More
  hide: part
- id: serial
  label: Receiver serial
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
- domain: message
  id: bursts
  optional: true

asserts:
- ${ sample_rate > 0 }
- ${ threshold <= 1 }
- ${ threads >= 1 }
- ${ burst_rate >= 0 }
- ${ isinstance(labels, (list, tuple)) }

templates:
  imports: from gnuradio import rfclass
  make: |-
    rfclass.classifier(
        model=[path for path in (${model}, ${second_model}) if path],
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
        isolate=${isolate},
        deep=${deep},
        ppm=${ppm},
        serial=${serial},
        tags='${tags}',
        burst_rate=${burst_rate},
        windows=${windows},
        engine='${engine}')
  callbacks:
  - set_model([path for path in (${model}, ${second_model}) if path])
  - set_threshold(${threshold})

documentation: |-
  Finds each transmission in a stream, and says what it is and which device sent it.

  Model: a file from "rfclass train" or "rfclass teach". Empty is the shipped technology model, which also runs beside a device model. A TorchScript or ONNX file from elsewhere also needs Labels and Window, under More.

  Second model: for a technology model of your own and a device model together, in either order.

  Centre frequency: 0 if it is not known. A radio's rx_rate and rx_freq tags overrule rate and frequency.

  Threshold: a label with less confidence becomes "unknown". -1 is the model's own. Models and threshold can be changed while running.

  When behind: a radio is never held up. First bursts go unjudged, then the oldest samples are skipped, reported as a gap, and leave as zeros. A file just waits.

  Only within: report only the transmissions whose technology matches this pattern, such as lora_*.

  Isolate: give a window model each transmission by itself, centred and at unit power.

  Stream tags: "Whole event" is a tag "rfclass" where each label was decided. "Short start and end" is for a Time Sink: tags "start" and "end" hold the label, on a burst's first and last sample, and the output is 1.5 s late. The output may be left unconnected.

  The port "events" gives a PMT dictionary for each start, transmission, gap and status. The port "bursts" gives a PDU for each transmission, with its own samples mixed to 0 Hz. Rate of bursts is their sample rate; 0 leaves each at a rate that suits its width.

  Window classes: a second output with the best class of every window, for a window model.

file_format: 1
