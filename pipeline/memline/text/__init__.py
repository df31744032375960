"""Pure functions over text: words, dates, tokens, redaction and pastes."""
