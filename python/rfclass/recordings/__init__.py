"""Read and write captures, and find labelled sets of them."""

from .datasets.finding import find_labelled
from .datasets.labelled import Labelled, natural_key
from .opening import open_recording
from .recording import Annotation, Recording, Segment
from .sigmf.annotating import add_annotations, check_annotatable
from .sigmf.writer import SigmfWriter

__all__ = [
    "Annotation",
    "Labelled",
    "Recording",
    "Segment",
    "SigmfWriter",
    "add_annotations",
    "check_annotatable",
    "find_labelled",
    "natural_key",
    "open_recording",
]
