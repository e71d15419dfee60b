"""Find tracks in a Blender file, read them, and write repairs back."""
