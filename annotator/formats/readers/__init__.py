"""One reader for each format of word file. `recognition` chooses among them."""
