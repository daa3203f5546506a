"""Reading anyone's table of ratings, and refusing one that could be misread."""
