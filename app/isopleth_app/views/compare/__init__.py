"""The Compare tab: several methods on one stream."""
