id: rfclass_simulated_band
label: Simulated Band
category: '[RF Class]'
flags:
- python
- throttle

parameters:
- id: sample_rate
  label: Sample rate
  dtype: real
  default: samp_rate
- id: seed
  label: Seed
  dtype: int
  default: '0'

outputs:
- domain: stream
  dtype: complex

asserts:
- ${ 250e3 <= sample_rate <= 4e6 }
- ${ seed >= 0 }

templates:
  imports: from gnuradio import rfclass
  make: |-
    rfclass.simulated_band(${sample_rate}, ${seed})

documentation: |-
  Eight seconds of simulated Sigfox, LoRa and 802.15.4g, over and over, in real time.

file_format: 1
