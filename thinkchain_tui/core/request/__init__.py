"""From a branch of the journal to the request that the API gets."""
