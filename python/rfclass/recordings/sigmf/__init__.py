"""Read, write and annotate SigMF."""
