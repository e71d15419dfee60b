"""Operators are thin: they gather options, call the `blender` layer, and report."""

from . import findings, inspecting, repairs

CLASSES = (*repairs.CLASSES, *findings.CLASSES, *inspecting.CLASSES)
