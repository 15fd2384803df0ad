"""Find each transmission in time and frequency, isolate it, measure it and name it.

labeller, detector, tracker       the stream, from samples to findings
spectrogram, floor, residual      the recent air, its background, and what is still unexplained
bursts: seeds, growth, verdict    finding and following what shows in the spectrogram
lines: fine_spectrum              the same for signals a few hundred hertz wide
structure, features               chirps, framing and reversals; and what the classifier is told
ghosts                            images, harmonics and splatter
"""

from .labeller import TechnologyLabeller

__all__ = ["TechnologyLabeller"]
