"""The files that `evaluate` and `study` write into their folder."""

from ..files import FileKind

RESULTS, PAGE, STUDY_SETTINGS = "results.csv", "report.html", "settings.json"
SUMMARY = "summary.csv"
EVALUATION_TABLE = FileKind.csv("an evaluation's table", "by", "label", "answer")
STUDY_TABLE = FileKind.csv("a study's table", "architecture", "input", "ablation")
