"""Which sudden turns are faults of a take, and the poses that mend them."""
