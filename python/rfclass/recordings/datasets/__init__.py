"""Find the labelled recordings of a folder, a manifest or a public data set."""
