"""Reports as one offline HTML page, with charts and every transcript. It has no script."""
