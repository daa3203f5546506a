"""What participants are asked to do, one kind a file. `task.py` lists them."""
