"""From a path of rotations to Bézier keys that play it."""
