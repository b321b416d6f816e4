"""Finding tools, and running them with the user's consent."""
