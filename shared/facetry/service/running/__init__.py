"""Keeping an installation running: its queues, health, counts and backups."""
