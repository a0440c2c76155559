"""The Isopleth dashboard and command line."""
