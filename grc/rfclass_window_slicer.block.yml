id: rfclass_window_slicer
label: Window Slicer
category: '[RF Class]'
flags:
- python

parameters:
- id: preset
  label: Preset
  dtype: enum
  default: cvnn
  options:
  - cvnn
  - ewine
  - custom
  option_labels:
  - 'CVNN: 100 by 1'
  - 'eWINE: 500 by 500'
  - Custom
  option_attributes:
    window:
    - 100
    - 500
    - 0
- id: window
  label: Window
  dtype: int
  default: '100'
  hide: ${ 'none' if preset == 'custom' else 'all' }
- id: stride
  label: Stride
  dtype: int
  default: '1'
  hide: ${ 'none' if preset == 'custom' else 'all' }
- id: model
  label: Model
  dtype: file_open
  default: ''
  hide: ${ 'none' if model else 'part' }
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

inputs:
- domain: stream
  dtype: complex

outputs:
- domain: stream
  dtype: complex
  vlen: ${ window if preset == 'custom' else int(preset.window) }

asserts:
- ${ window >= 1 }
- ${ stride >= 1 }

templates:
  imports: from gnuradio import rfclass
  make: |-
    rfclass.window_slicer(
        % if preset == 'custom':
        window=${window},
        stride=${stride},
        % else:
        preset='${preset}',
        % endif
        model=${model},
        live=${live})

documentation: |-
  Cuts a stream into vectors of Window samples, one every Stride samples. No window spans a gap or a retune. A tag moves to the last window that starts at or before its sample.

  Model: if given, window, stride and conditioning (DC removal and levelling) come from its card. Choose the preset with the same window, as GRC takes the size of the port from it.

file_format: 1
