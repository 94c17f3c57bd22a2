"""What goes into a paper: LaTeX tables, the paragraph on methods, and references."""
