"""Compares a rebuilt track with its record, to tell the animator's keys from the rebuild's."""
