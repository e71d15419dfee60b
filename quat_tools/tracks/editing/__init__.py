"""Edits to keys and handles that keep the motion as it plays."""
