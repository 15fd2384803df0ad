name: rfclass
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - gnuradio-core
  - gnuradio-uhd
  - gnuradio-zeromq
  - gnuradio-soapy
  - gnuradio-grc
  - gnuradio-qtgui
  - qwt=6.3.0=*_0  # later builds are for Qt 6, and make every QT GUI sink abort
  - pytorch-cpu
  - numpy
  - scipy
  - scikit-learn
  - safetensors
  - pysoundfile
  - h5py
  - pyzmq
  - typer
  - rich
  - matplotlib-base
  - jinja2
  - threadpoolctl
  - distributed
  - pyqtgraph
  - cxx-compiler
  - cmake
  - ninja
  - pip
