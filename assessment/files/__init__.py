"""Tables and span files in, raw exports out."""
