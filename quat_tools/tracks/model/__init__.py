"""Curves, tracks and chunks of keys: the data that all the other folders work on."""
