"""Text, Markdown, code, diffs and tables, laid out as rows. Rows name their styles, so they outlive a theme."""
