"""Celery: the app and its schedule, the tasks, and the workers that run them."""
