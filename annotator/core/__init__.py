"""What every feature stands on: the home, its database and files, errors and the terminal."""
