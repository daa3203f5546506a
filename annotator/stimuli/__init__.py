"""What a rater can be shown, one kind a file. `stimulus.py` lists them."""
