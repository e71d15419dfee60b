"""Which long steps between keys are flips, and how keys get other values for the same poses."""
