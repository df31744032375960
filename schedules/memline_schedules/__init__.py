"""The celery-beat timetable and its periodic tasks."""
