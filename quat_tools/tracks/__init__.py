"""Rotation tracks as plain arrays, and the checks, repairs and comparisons made on them.

Nothing here imports Blender or changes a track: a repair returns a new one.
"""
