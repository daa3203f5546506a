"""Reading scans, PDFs and word files. Plain Python, with no Flask or SQLAlchemy."""
