"""Every SNR here, simulated or measured, is signal power over the noise in one bandwidth."""

SNR_BANDWIDTH = 125e3
