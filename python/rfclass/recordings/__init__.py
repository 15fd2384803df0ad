"""Read and write captures, and find labelled sets of them."""

from .annotating import add_annotations, check_annotatable
from .labelled import Labelled, natural_key
from .opening import open_recording
from .recording import Annotation, Recording, Segment
from .sets import find_labelled
from .sigmf_writer import SigmfWriter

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
