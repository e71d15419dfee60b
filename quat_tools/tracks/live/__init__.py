"""Compares a rebuilt track with its record, to tell the animator's keys and edits from ours."""
