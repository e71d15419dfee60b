"""Open and save .blend files without losing what they link to or have baked."""
