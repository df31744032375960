"""Adding memline to the settings of Claude Code and Codex, and taking it out, with all else left alone."""
