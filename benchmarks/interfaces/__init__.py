"""Every command, page and library function, on small input and on ten times the usual."""
