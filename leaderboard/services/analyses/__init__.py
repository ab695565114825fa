"""A lab's everyday work: its list of runs, and analyses beyond the board."""
