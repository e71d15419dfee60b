"""Find flips in the played pose, trace each to its cause, and try the settings that cure it."""
