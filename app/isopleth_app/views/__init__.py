"""One view for each tab of the page."""
