"""Thin GNU Radio blocks over the pipeline, and the radio set-up."""
