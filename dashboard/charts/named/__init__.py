"""The charts of an analysis under a view, for the page and for paper alike."""
