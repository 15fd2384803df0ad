id: rfclass_radio_source
label: Radio Source
category: '[RF Class]'
flags:
- python
- throttle

parameters:
- id: args
  label: Device
  dtype: string
  default: type=b200
- id: frequency
  label: Frequency
  dtype: raw
  default: 868.3e6
- id: sample_rate
  label: Sample rate
  dtype: real
  default: samp_rate
- id: gain
  label: Gain (dB)
  dtype: real
  default: '30'
- id: antenna
  label: Antenna
  dtype: string
  default: ''
  hide: part
- id: clock_source
  label: Clock source
  dtype: string
  default: ''
  hide: part
- id: lo_offset
  label: LO offset (Hz)
  dtype: real
  default: '0'
  hide: part
- id: dwell
  label: Dwell (s)
  dtype: real
  default: '1'
  hide: part
- id: classifier
  label: Wait for classifier
  dtype: name
  default: ''
  hide: part

outputs:
- domain: stream
  dtype: complex

asserts:
- ${ sample_rate > 0 }
- ${ dwell >= 0.05 }
- ${ '=' in args }

templates:
  imports: from gnuradio import rfclass
  # The ID is quoted, or GRC would take it for a dependency and may find a circle.
  make: |-
    rfclass.radio_source(
        ${args},
        ${frequency},
        ${sample_rate},
        gain=${gain},
        antenna=${antenna},
        clock_source=${clock_source},
        lo_offset=${lo_offset},
        dwell=${dwell},
        on_air=${ 'lambda: getattr(self, "%s").pipeline.on_air' % classifier if classifier else None })
  callbacks:
  - set_frequency(${frequency})
  - set_gain(${gain})

documentation: |-
  A radio with a watchdog: one that falls silent is restarted, then reopened until it is back, while the flowgraph goes on. Its tags carry the rate and frequency that the radio really gave.

  Device: for UHD, such as type=b200 or addr=192.168.10.2; for SoapySDR, such as driver=rtlsdr or driver=hackrf.

  Frequency: a centre in Hz. To sweep, give a range in quotes, "902M:928M", or a list, [433.92e6, 868.3e6]. The samples during which the radio settles are left out.

  Dwell: the time at each step of a sweep.

  Wait for classifier: the ID of a Classifier. A sweep then stays up to a tenth of the dwell longer while that hears a transmission.

  LO offset: tunes the oscillator this far off, so that the DC spike leaves the band.

file_format: 1
