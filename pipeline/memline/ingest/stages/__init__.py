"""The five stages. Each takes claimed jobs and moves them on, and knows nothing of Celery or retries."""
