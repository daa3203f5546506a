"""The KIE protocol against one pass at a time, and against what the machine can multiply."""
