"""Play the file off to the side: only playback can prove that an edit is safe."""
