"""The application: database, pages, command line and jobs."""
