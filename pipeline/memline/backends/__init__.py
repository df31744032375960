"""What reads conversations, judges statements and writes summaries."""
