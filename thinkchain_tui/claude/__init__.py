"""The Messages API: which models take what, and how a reply arrives."""
