"""What every page relies on: the request's session, access, protections and errors."""
