"""Changes to the open file that can be taken back."""
