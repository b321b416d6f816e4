"""Display blocks, which every front end and export can draw."""
