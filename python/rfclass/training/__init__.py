"""Splits, trainers, evaluation and the study."""
