"""The panels beside the main chart."""
