"""One reader for each format of word file. `formats` chooses among them."""
