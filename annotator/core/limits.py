"""How much input is taken. docs/deployment.md states these."""

MEGABYTE = 1024 * 1024

REQUEST_BYTES = 4 * MEGABYTE  # a form or an answer
UPLOAD_BYTES = 2048 * MEGABYTE  # one upload
WORD_FILE_BYTES = 256 * MEGABYTE  # one file of OCR output or labels
WORD_FILE_ITEMS = 8_000_000  # JSON values or XML tags in one such file
STUDY_FILE_BYTES = MEGABYTE
PIXELS = 150_000_000  # a 600 dpi A3 scan has 70 million
FILE_PAGES = 2000  # in one PDF or TIFF
PAGE_WORDS = 20_000
DOCUMENT_WORDS = 200_000  # where a study takes documents whole
ARCHIVE_BYTES = 8192 * MEGABYTE  # unpacked
ARCHIVE_RATIO = 200  # unpacked to packed, once over 256 MB
ARCHIVE_FILES = 100_000
ARCHIVE_DEPTH = 2  # a zip in a zip
INVITATIONS = 1000  # at a time
NAME_LENGTH = 200
