"""What can be asked, one kind a file. `question.py` lists them."""
