"""Reading and changing memories."""
