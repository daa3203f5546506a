"""Reports: built once as data (`model`), then written as a page, a workbook, LaTeX or plots."""
