id: rfclass_torchscript_classifier
label: TorchScript Classifier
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
- id: window
  label: Window
  dtype: int
  default: '100'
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
- id: source
  label: Sensor name
  dtype: string
  default: ''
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
- id: stride
  label: Stride (no slicer)
  dtype: int
  default: '0'
  category: More
  hide: part

inputs:
- domain: stream
  dtype: complex
  vlen: ${window}

outputs:
- domain: stream
  dtype: complex
  vlen: ${window}
  optional: true
- domain: message
  id: events
  optional: true

asserts:
- ${ sample_rate > 0 }
- ${ threshold <= 1 }
- ${ threads >= 1 }
- ${ isinstance(labels, (list, tuple)) }
- ${ window >= 1 }
- ${ stride >= 0 }

templates:
  imports: from gnuradio import rfclass
  make: |-
    rfclass.torchscript_classifier(
        model=${model},
        sample_rate=${sample_rate},
        frequency=${frequency} or None,
        threshold=${threshold},
        live=${live},
        source=${source},
        engine='${engine}',
        threads=${threads},
        device=${device},
        labels=${labels},
        window=${window},
        stride=${stride})
  callbacks:
  - set_model(${model})
  - set_threshold(${threshold})

documentation: |-
  Runs a TorchScript model on vectors from a Window Slicer, in batches, and gives the labels that the Classifier block would. That block is faster, as it moves no vectors.

  Engine: auto lets overlapping windows share their work; torchscript runs the file window by window.

  Model: a file from "rfclass train", or any TorchScript that takes float32 [batch, 2, window] and gives [batch, classes]. Such a file needs Labels, under More.

  Sample rate: that of the stream before it was sliced. Vectors from another block than the Window Slicer are taken to follow one another with no overlap, unless Stride says otherwise.

  Centre frequency: 0 if it is not known. A radio's rx_rate and rx_freq tags overrule rate and frequency.

  Threshold: a label with less confidence becomes "unknown". -1 is the model's own. Model and threshold can be changed while running.

  When behind: a radio is never held up. What can't be classified in time is skipped, reported as a gap, and leaves as zeros. A file just waits.

  The port "events" gives a PMT dictionary for each start, transmission, gap and status. The output may be left unconnected. It has a tag "rfclass" where each label was decided.

file_format: 1
