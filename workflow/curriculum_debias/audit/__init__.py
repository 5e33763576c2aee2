"""Diagnostics of a task's data that need no fine-tuning."""
