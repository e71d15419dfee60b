"""What a click or a command does to the open file, from reading to writing."""
