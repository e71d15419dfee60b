"""Measurements of the motion that a track plays. Nothing here makes an edit or a finding."""
