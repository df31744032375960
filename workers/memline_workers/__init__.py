"""Celery workers: a queue and one thin task for each stage."""
