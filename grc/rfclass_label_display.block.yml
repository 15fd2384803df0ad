id: rfclass_label_display
label: Label Display
category: '[RF Class]'
flags:
- python
- need_qt_gui

parameters:
- id: sample_rate
  label: Sample rate
  dtype: real
  default: samp_rate
- id: frequency
  label: Centre frequency
  dtype: real
  default: '0'
- id: seconds
  label: Seconds shown
  dtype: real
  default: '5'
- id: gui_hint
  label: GUI Hint
  dtype: gui_hint
  default: ''
  hide: part

inputs:
- domain: stream
  dtype: complex
- domain: message
  id: events

asserts:
- ${ sample_rate > 0 }
- ${ seconds > 0 }

templates:
  imports: from gnuradio import rfclass
  make: |-
    rfclass.label_display(${sample_rate}, ${frequency} or None, ${seconds})
    ${gui_hint() % ('self.%s.widget' % id)}

documentation: |-
  A waterfall with a labelled box around each transmission, and a list of recent events.

  Connect the stream that the classifier gets, and the classifier's events. It needs the Python package pyqtgraph.

file_format: 1
