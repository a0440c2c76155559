"""Views in a Jupyter notebook."""

import warnings

# Importing Panel in a kernel warns of a progress bar that nothing here uses.
warnings.filterwarnings("ignore", "IProgress not found")
