"""Starting beat, as `memline beat` does."""

from memline_schedules.timetable import app
from memline_workers.launch import announce


def run_beat() -> None:
    announce("beat")
    app.Beat(quiet=True).run()
