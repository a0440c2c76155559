"""Files in and out: readers that normalise once, and writers of results."""
